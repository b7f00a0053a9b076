#include "models/anomalies/rx.h"
#include "tests/check.h"
#include "tests/kernels/trial.h"

static void run(Trial *trial, RxJob *job) {
    assert_int_equal(RX_JOB.run(trial_stream(trial), (Job *[]){&job->job}, 1), STATUS_OK);
}

WAITING_CASE(anomalies, 1e-6) {
    const bool alpha = trial_int(trial, 0, 1);
    const int bands = trial_size(trial, 1, RX_MOST_BANDS), width = trial_size(trial, 1, 70),
              height = trial_size(trial, 1, 70);
    Image image =
        trial_noise(trial, width, height, bands + alpha, (Depth)trial_int(trial, DEPTH_U8, DEPTH_F32));
    const size_t pixels = image_pixels(image);
    for (int window = 0; window <= 13; window += 13) {
        RxJob job = {
            {&RX_JOB, .images = &image}, {window, 3, 0.1}, alpha, trial_host(trial, pixels * sizeof(float))};
        run(trial, &job);
        trial_check_host(trial, job.map, pixels * sizeof(float), true);
        job.map = NULL;
        job.outliers = trial_host(trial, pixels * sizeof(Outlier));
        run(trial, &job);
        Anomaly *anomalies = trial_host(trial, pixels * sizeof *anomalies);
        const int count = group_outliers(job.outliers, job.outlier_count, width,
                                         trial_host(trial, pixels * sizeof(int)), anomalies);
        trial_check_host(trial, anomalies, (size_t)count * sizeof *anomalies, false);
    }
}
