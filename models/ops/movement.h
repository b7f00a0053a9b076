#pragma once

/* How an operator moves pixels. Each kind includes those before it. Framing shifts, and stretches the axes.
 */
typedef enum { MOVEMENT_NONE, MOVEMENT_FRAMING, MOVEMENT_ANY } Movement;
