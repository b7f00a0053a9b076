/* The switch between back ends, on two made-up machines. */
#include <glib.h>

#include "models/ops/costs.h"
#include "tests/check.h"

enum { CORES = 8, REQUESTS = 40 };

typedef struct {
    double wait, byte_moved, sample; /* seconds */
} Machine;

static const Machine MACHINES[DEVICE_KINDS] = {
    [DEVICE_CPU] = {0, 0, 1e-10}, [DEVICE_CUDA] = {2e-5, 8e-11, 1e-12}};

static const Chain *planned(const char *text, int side) {
    static Chain chain;
    const ChainInput input = {{NULL, side, side, 3, DEPTH_U8}, .most_pixels = SIZE_MAX};
    assert_int_equal(chain_parse(text, &chain, &(Problem){0}), STATUS_OK);
    assert_int_equal(chain_plan(&chain, input, &(Problem){0}), STATUS_OK);
    return &chain;
}

static void run_timed(const Chain *chain, DeviceKind device, double slowness) {
    const Machine machine = MACHINES[device];
    const double bytes = (double)image_bytes(chain->target);
    ChainLaps laps = {LAP_FIRST_PASS, 0, {bytes * machine.byte_moved, machine.wait}};
    for (int first = 0; first < chain->count; first = chain_pass_end(chain, first))
        laps.seconds[laps.count++] = machine.wait + slowness * bytes * machine.sample;
    laps.seconds[laps.count++] = bytes * machine.byte_moved;
    costs_learn(chain, device, &laps);
}

/* Serves requests, and returns the last one's choice. */
static Choice serve(const Chain *chain, int requests, double cpu_slowness) {
    Choice choice = {0};
    for (int i = 0; i < requests; i++) {
        choice = costs_choose(chain, CORES);
        if (choice.timed)
            run_timed(chain, choice.device, choice.device == DEVICE_CPU ? cpu_slowness : 1);
    }
    return choice;
}

static void small_images_stay_on_the_cpu(void **state) {
    assert_int_equal(serve(planned("box,erode,sobel", 32), REQUESTS, 1).device, DEVICE_CPU);
    const Choice large = serve(planned("box,erode,sobel", 2048), REQUESTS, 1);
    assert_int_equal(large.device, DEVICE_CUDA);
    assert_false(large.timed);
}

static void transfers_are_counted_once_a_chain(void **state) {
    assert_int_equal(serve(planned("median", 1024), REQUESTS, 1).device, DEVICE_CPU);
    const Choice longer = costs_choose(planned("median,median,median", 1024), CORES);
    assert_int_equal(longer.device, DEVICE_CUDA);
    assert_false(longer.timed);
}

static void one_slow_run_changes_nothing_but_a_lasting_change_does(void **state) {
    const Chain *chain = planned("dilate", 700);
    serve(chain, REQUESTS, 1);
    assert_true(costs_settled(chain, DEVICE_CPU));
    run_timed(chain, DEVICE_CPU, 1000);
    assert_int_equal(costs_choose(chain, CORES).device, DEVICE_CPU);
    assert_int_equal(serve(chain, 3001, 5).device, DEVICE_CUDA);
    assert_int_equal(serve(chain, 3000, 1).device, DEVICE_CPU);
}

static void a_hopeless_cpu_is_never_tried(void **state) {
    const Chain *chain = planned("box:99", 3000);
    for (int i = 0; i < 2000; i++)
        assert_int_equal(serve(chain, 1, 1).device, DEVICE_CUDA);
}

static void a_full_table_keeps_what_is_in_use(void **state) {
    serve(planned("flip", 64), REQUESTS, 1);
    GRand *random = g_rand_new_with_seed(1);
    for (int i = 0; i < 4 * MOST_COST_ROWS; i++) {
        GString *text = g_string_new("not");
        for (int j = 0; j < 16; j++)
            g_string_append(text, g_rand_boolean(random) ? ",not" : ",add:1");
        serve(planned(text->str, 64), 1, 1);
        g_string_free(text, true);
        assert_true(costs_settled(planned("flip", 64), DEVICE_CPU));
    }
    g_rand_free(random);
    static CostRow rows[MOST_COST_ROWS];
    assert_true(costs_list(rows) > MOST_COST_ROWS * 9 / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_images_stay_on_the_cpu), cmocka_unit_test(transfers_are_counted_once_a_chain),
        cmocka_unit_test(one_slow_run_changes_nothing_but_a_lasting_change_does),
        cmocka_unit_test(a_hopeless_cpu_is_never_tried), cmocka_unit_test(a_full_table_keeps_what_is_in_use)};
    return cmocka_run_group_tests_name("costs", tests, NULL, NULL) != 0;
}
