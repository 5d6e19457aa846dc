// doctest breaks into the debugger at a failed check.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>
TEST_CASE("total") { CHECK(1 + 1 == 3); }
