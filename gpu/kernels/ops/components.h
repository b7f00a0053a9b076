/* Connected components by union-find over runs of non-zero pixels. A run's parent always comes before it, so
 * a component's root is its first run whatever the order of the unions, and labels rise in reading order. */
#pragma once

#include "gpu/kernels/ops/run.h"

enum { COMPONENT_ROWS = 32 };

typedef struct {
    uint16_t start, end; /* columns [start, end) */
    int parent;          /* a run's number: its row times `most_runs`, plus its place in the row */
    int rank;            /* of a root, among its row's */
} PixelRun;

typedef struct {
    int runs;
    int roots; /* in this row, and after components_number, in the rows above */
} RowCounts;

typedef struct {
    Grid grid;
    Image source;
    int reach; /* 1 if pixels touch at their corners, else 0 */
    int most_runs;
    PixelRun *runs;
    RowCounts *rows;
    float *target;
} Components;

#define FOR_COMPONENT_ROWS(y, args, cell) \
    FOR_THREADS(y##_in_cell, cell_share((size_t)(args)->source.height, cell, COMPONENT_ROWS)) \
        for (int y = (cell)*COMPONENT_ROWS + y##_in_cell, y##_once = 1; y##_once; y##_once = 0)

#ifdef __CUDACC__
KERNEL_FN int parent_of(const PixelRun *run) {
    return *(const volatile int *)&run->parent;
}

KERNEL_FN bool parent_swap(PixelRun *run, int expected, int parent) {
    return atomicCAS(&run->parent, expected, parent) == expected;
}
#else
KERNEL_FN int parent_of(const PixelRun *run) {
    return __atomic_load_n(&run->parent, __ATOMIC_RELAXED);
}

KERNEL_FN bool parent_swap(PixelRun *run, int expected, int parent) {
    return __atomic_compare_exchange_n(&run->parent, &expected, parent, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}
#endif

/* Shortens the path as it goes. */
KERNEL_FN int root_of(PixelRun *runs, int number) {
    int parent = parent_of(&runs[number]);
    for (int above; (above = parent_of(&runs[parent])) != parent; number = parent, parent = above)
        parent_swap(&runs[number], parent, above);
    return parent;
}

KERNEL_FN void runs_unite(PixelRun *runs, int a, int b) {
    do {
        a = root_of(runs, a);
        b = root_of(runs, b);
    } while (a != b && !parent_swap(&runs[max_i(a, b)], max_i(a, b), min_i(a, b)));
}

KERNEL_FN void components_find(const Components *args, char *unused, int cell, int row) {
    const int width = args->source.width;
    FOR_COMPONENT_ROWS(y, args, cell) {
        const uint8_t *pixels = (const uint8_t *)args->source.data + (size_t)y * (size_t)width;
        int number = y * args->most_runs;
        for (int x = 0; x < width; x++) {
            const int start = x;
            while (x < width && pixels[x])
                x++;
            const PixelRun run = {(uint16_t)start, (uint16_t)x, number, 0};
            if (x > start)
                args->runs[number++] = run;
        }
        args->rows[y].runs = number - y * args->most_runs;
    }
}
KERNEL_BLOCK(components_find, Components, char, COMPONENT_ROWS)

KERNEL_FN void components_join(const Components *args, char *unused, int cell, int row) {
    PixelRun *runs = args->runs;
    FOR_COMPONENT_ROWS(y, args, cell) {
        int here = y * args->most_runs, above = here - args->most_runs;
        const int here_end = here + args->rows[y].runs,
                  above_end = above + (y > 0 ? args->rows[y - 1].runs : 0);
        while (here < here_end && above < above_end) {
            if (runs[above].start < runs[here].end + args->reach &&
                runs[here].start < runs[above].end + args->reach)
                runs_unite(runs, here, above);
            if (runs[above].end < runs[here].end)
                above++;
            else
                here++;
        }
    }
}
KERNEL_BLOCK(components_join, Components, char, COMPONENT_ROWS)

KERNEL_FN void components_rank(const Components *args, char *unused, int cell, int row) {
    FOR_COMPONENT_ROWS(y, args, cell) {
        int roots = 0;
        for (int number = y * args->most_runs; number < y * args->most_runs + args->rows[y].runs; number++)
            if (args->runs[number].parent == number)
                args->runs[number].rank = roots++;
        args->rows[y].roots = roots;
    }
}
KERNEL_BLOCK(components_rank, Components, char, COMPONENT_ROWS)

/* One cell. */
KERNEL_FN void components_number(const Components *args, char *unused, int cell, int row) {
    for (int y = 0, total = 0; block_leader() && y < args->source.height; y++) {
        const int roots = args->rows[y].roots;
        args->rows[y].roots = total;
        total += roots;
    }
}
KERNEL_BLOCK(components_number, Components, char, COMPONENT_ROWS)

KERNEL_FN void components_paint(const Components *args, char *unused, int cell, int row) {
    FOR_COMPONENT_ROWS(y, args, cell) {
        float *target = args->target + (size_t)y * (size_t)args->source.width;
        for (int x = 0; x < args->source.width; x++)
            target[x] = 0;
        for (int number = y * args->most_runs; number < y * args->most_runs + args->rows[y].runs; number++) {
            const int root = root_of(args->runs, number), end = args->runs[number].end;
            const int label = args->rows[root / args->most_runs].roots + args->runs[root].rank + 1;
            for (int x = args->runs[number].start; x < end; x++)
                target[x] = (float)label;
        }
    }
}
KERNEL_BLOCK(components_paint, Components, char, COMPONENT_ROWS)
