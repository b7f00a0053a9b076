/* NPP's time for the operators that `bench-kernels operators` times, measured the same way: the median wall
 * time of 128 calls that go round 16 images of 2048 x 2048 RGB bytes. It needs the whole CUDA toolkit:
 *
 *     nvcc -O2 tests/bench/npp/compare.cu -lnppc -lnppial -lnppicc -lnppidei -lnppif -lnppig -lnppim -lnppist
 * -lnppitc
 */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <npp.h>
#include <vector>

constexpr int SIDE = 2048, STEP = 3 * SIDE, IMAGES = 16, CALLS = 8 * IMAGES, REPEATS = 9;
constexpr NppiSize SIZE = {SIDE, SIDE};

static Npp8u *sources[IMAGES], *targets[IMAGES];

template <typename Call> static void report(const char *label, Call call) {
    std::vector<double> times;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < CALLS; i++) {
            if (call(sources[i % IMAGES], sources[(i + IMAGES / 2) % IMAGES], targets[i % IMAGES]) !=
                NPP_SUCCESS) {
                printf("NPP %s failed\n", label);
                return;
            }
        }
        cudaDeviceSynchronize();
        times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    printf("NPP %-52s %10.4f ms each\n", label, 1e3 * times[REPEATS / 2] / CALLS);
}

static NppStreamContext default_context() {
    cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0);
    NppStreamContext context = {};
    context.nMultiProcessorCount = card.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = card.maxThreadsPerBlock;
    context.nSharedMemPerBlock = card.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = card.major;
    context.nCudaDevAttrComputeCapabilityMinor = card.minor;
    return context;
}

static void make_images() {
    std::vector<Npp8u> noise(STEP * SIDE);
    std::generate(noise.begin(), noise.end(), rand);
    for (int i = 0; i < IMAGES; i++) {
        cudaMalloc(&sources[i], noise.size());
        cudaMalloc(&targets[i], noise.size());
        cudaMemcpy(sources[i], noise.data(), noise.size(), cudaMemcpyHostToDevice);
    }
}

#define TIME(label, ...) report(label, [&](Npp8u *a, Npp8u *b, Npp8u *out) { return __VA_ARGS__; })

int main() {
    const NppStreamContext context = default_context();
    const Npp8u level[3] = {100, 100, 100}, white[3] = {255, 255, 255};
    const NppiPoint origin = {0, 0};
    const NppiBorderType border = NPP_BORDER_REPLICATE;
    make_images();
    double *means;
    cudaMalloc(&means, 3 * sizeof *means);
    TIME("add:b", nppiAdd_8u_C3RSfs_Ctx(a, STEP, b, STEP, out, STEP, SIZE, 0, context));
    TIME("multiply:b", nppiMul_8u_C3RSfs_Ctx(a, STEP, b, STEP, out, STEP, SIZE, 8, context));
    TIME("min:b", nppiMinEvery_8u_C3IR_Ctx(a, STEP, out, STEP, SIZE, context));
    TIME("threshold", nppiThreshold_GTVal_8u_C3R_Ctx(a, STEP, out, STEP, SIZE, level, white, context));
    TIME("gray", nppiRGBToGray_8u_C3C1R_Ctx(a, STEP, out, SIDE, SIZE, context));
    TIME("mean", nppiMean_8u_C3R_Ctx(a, STEP, SIZE, out, means, context));
    report("split", [&](Npp8u *a, Npp8u *, Npp8u *out) {
        Npp8u *const planes[3] = {out, out + SIDE * SIDE, out + 2 * SIDE * SIDE};
        return nppiCopy_8u_C3P3R_Ctx(a, STEP, planes, SIDE, SIZE, context);
    });
    TIME("erode:3", nppiErode3x3Border_8u_C3R_Ctx(a, STEP, SIZE, origin, out, STEP, SIZE, border, context));
    TIME("sobel:x",
         nppiFilterSobelVertBorder_8u_C3R_Ctx(a, STEP, SIZE, origin, out, STEP, SIZE, border, context));
    TIME("gaussian:5", nppiFilterGaussBorder_8u_C3R_Ctx(a, STEP, SIZE, origin, out, STEP, SIZE,
                                                        NPP_MASK_SIZE_5_X_5, border, context));
    TIME("box:5", nppiFilterBoxBorder_8u_C3R_Ctx(a, STEP, SIZE, origin, out, STEP, SIZE, {5, 5}, {2, 2},
                                                 border, context));
    TIME("absdiff:b", nppiAbsDiff_8u_C3R_Ctx(a, STEP, b, STEP, out, STEP, SIZE, context));
    TIME("divide:b", nppiDiv_8u_C3RSfs_Ctx(a, STEP, b, STEP, out, STEP, SIZE, 0, context));
    TIME("hsv", nppiRGBToHSV_8u_C3R_Ctx(a, STEP, out, STEP, SIZE, context));
    TIME("flip", nppiMirror_8u_C3R_Ctx(a, STEP, out, STEP, SIZE, NPP_VERTICAL_AXIS, context));
    TIME("add:b,multiply:b,min:b,threshold",
         (nppiAdd_8u_C3RSfs_Ctx(a, STEP, b, STEP, out, STEP, SIZE, 0, context),
          nppiMul_8u_C3IRSfs_Ctx(b, STEP, out, STEP, SIZE, 8, context),
          nppiMinEvery_8u_C3IR_Ctx(b, STEP, out, STEP, SIZE, context),
          nppiThreshold_GTVal_8u_C3IR_Ctx(out, STEP, SIZE, level, white, context)));
}
