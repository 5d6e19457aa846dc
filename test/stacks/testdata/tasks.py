# The main task only waits for others, in the way that the argument names.
import asyncio, sys
async def replies():
    yield await asyncio.Queue().get()
async def fetch():
    async for reply in replies():
        pass
async def flush(lock):
    async with lock:
        pass
async def finished():
    await asyncio.sleep(0)
async def main(way):
    await asyncio.gather(*[finished() for _ in range(50)])
    unstarted, lock = finished(), asyncio.Lock()
    if way == "gather":
        await asyncio.gather(*[fetch() for _ in range(200)])
    if way == "wait_for":
        await asyncio.wait_for(fetch(), 600)
    async with lock:
        await asyncio.wait([asyncio.ensure_future(fetch()), asyncio.ensure_future(flush(lock))])
asyncio.run(main(sys.argv[1]))
