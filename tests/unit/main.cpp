#define CATCH_CONFIG_MAIN  // Catch2 3 ignores this, and links its own.
#include "catch.h"
