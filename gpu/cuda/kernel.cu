/* The translation unit for one kernel header, which the Makefile names with -include. */
