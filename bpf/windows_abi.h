// What windows.h shares with the loader. This file is both C and C++.
#pragma once

#include "abi.h"

// A bit of a call's key, beside those of kt_call_key. The call was counted in a window, and stands for
// others.
enum { KT_KEY_IN_WINDOW = 0x8000 };

// The loader may change all but `sigreturn` at any time.
struct kt_windows {
  __u64 end_ns;        // Of the latest window.
  __u32 call_ns;       // What the hook adds to a call.
  __u16 sigreturn[2];  // The number of rt_sigreturn: native, then 32-bit.
  __u8 count_all;      // Every call is counted, and the windows are ignored.
};

// The time that the hook has taken from one CPU, in the window that ends at `end_ns`.
struct kt_window_delay {
  __u64 end_ns, delay_ns;
};
