#include <glib.h>

#include "models/anomalies/rx.h"
#include "tests/bench/bench.h"

static void detect(GpuStream *stream, void *job) {
    RX_JOB.run(stream, (Job *[]){job}, 1);
}

BENCHMARK(anomalies) {
    static const int band_counts[] = {1, 5, RX_MOST_BANDS};
    for (int i = 0; i < LENGTH_OF(band_counts); i++) {
        Image image = bench_scene(stream, 0, 640, 512, band_counts[i], 0, 0);
        g_autofree Outlier *outliers = g_new(Outlier, rx_outlier_room(image));
        RxJob job = {{&RX_JOB, .images = &image}, {0, 11, 1e-6}, .outliers = outliers};
        bench_time(stream, detect, &job, 1, "RX 640x512, %d band(s), global", image.channels);
        job.options.window = 31;
        bench_time(stream, detect, &job, 1, "RX 640x512, %d band(s), window of 31", image.channels);
    }
}
