// Spins through the event loop, so no frame of its own stays on the stack.
async function poll(){ return false }
async function waitReady(){ while(!await poll()); }
waitReady()
