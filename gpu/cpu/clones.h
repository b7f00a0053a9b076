/* CPU_CLONES compiles a function for each generation of x86 vector instructions. */
#pragma once

/* The loader's choice between clones runs before ThreadSanitizer is ready, and clones slow checked builds. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define CPU_CLONES __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define CPU_CLONES
#endif
