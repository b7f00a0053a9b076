/* Whitening by a regularised scatter S: a map T with TT' = (I + S / floor)^-1, where the floor is a small
 * share of the mean of S's eigenvalues.
 *
 * T is a product of symmetric stages x + B'GBx, each with orthonormal rows B and a diagonal G. A stage
 * whitens some of the samples, as the stages before it have left them. One stage takes an eigenproblem over
 * all the samples, whose time grows with their cube; many take small ones, and matrix products that grow with
 * their square. */
#pragma once

#include "models/faces/rows.h"

enum { MOST_WHITENING_STAGES = 48 };

/* With no axes it is the identity. */
typedef struct {
    Rows axes;
    Rows gains; /* a column */
    int stages;
    int starts[MOST_WHITENING_STAGES + 1]; /* stage s has axes [starts[s], starts[s + 1]) */
} Whitening;

/* For samples that span at most `rank` dimensions. Waits, and returns scratch memory. */
Whitening whitening_of(GpuStream *stream, Rows samples, int rank);

/* In place, each row x becomes xT, or xT'. */
void whiten(GpuStream *stream, const Whitening *whitening, Rows rows);
void whiten_transposed(GpuStream *stream, const Whitening *whitening, Rows rows);

/* The floor for `count` eigenvalues with this sum. */
float whitening_floor(double total, int count);
