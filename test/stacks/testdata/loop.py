# Spins through three functions, of which none is the place of the loop.
def parse(): sum(range(200))
def check(): sum(range(200))
def store(): sum(range(200))
def försök_igen():
    while True:
        parse(); check(); store()
försök_igen()
