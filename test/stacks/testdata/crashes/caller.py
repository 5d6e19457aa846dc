# Calls native code of the project's own, which crashes.
import ctypes
def save():
    ctypes.CDLL("./traced").fault()
save()
