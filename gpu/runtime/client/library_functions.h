#pragma once

// For standing in front of the C library's functions.

#include <dlfcn.h>

/// The C library's own function of that name.
#define BLOCKSCOPE_NEXT(name)                                                                                \
    ([] {                                                                                                    \
        static const auto next = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name));               \
        return next;                                                                                         \
    }())
/// The same for a function of condition variables, of which `dlsym` may give an obsolete version.
#define BLOCKSCOPE_NEXT_CURRENT(name)                                                                        \
    ([] {                                                                                                    \
        static const auto current =                                                                          \
            reinterpret_cast<decltype(&::name)>(dlvsym(RTLD_NEXT, #name, "GLIBC_2.3.2"));                    \
        return current != nullptr ? current : BLOCKSCOPE_NEXT(name);                                         \
    }())
/// Declares a function that the program and its libraries get in place of `name`, unless it has its own.
#define BLOCKSCOPE_REPLACES(name) __asm__(#name) __attribute__((weak))
