/* The parts of the CPU back end. */
#pragma once

#include "gpu/backend.h"

struct BackendStream {
    Problem problem;
    bool working; /* between its first step and the wait that follows */
    double timer_start;
};

void cpu_open_linalg(void);
void cpu_gemm(BackendStream *stream, const GpuGemm *gemm);
void cpu_eigen(BackendStream *stream, const GpuEigen *eigen);
void cpu_fft(BackendStream *stream, const GpuFft *fft);

/* Counts the stream's thread as occupying a core until it waits. */
void cpu_begin_work(BackendStream *stream);
