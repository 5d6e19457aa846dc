// Exports what a Python 3.99 would.
#include <unistd.h>
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096];
const char *Py_GetVersion(void) { return "3.99.0"; }
int main(void) { return pause(); }
