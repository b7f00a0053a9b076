/* Checks that a baseline JPEG's compressed data holds every block, without decoding it.
 *
 * Huffman codes are serial, but a decoder that starts at a wrong place soon falls into step. So each thread
 * guesses the state at the start of its chunk and walks to its end; then each takes its predecessor's end as
 * its start, and walks again if that differs. When none differs, the walks are those of one serial decoder.
 */
#pragma once

#include "gpu/kernels/block.h"

enum {
    SCAN_TABLES = 4, /* two for DC and two for AC */
    LONGEST_CODE = 16,
    PEEK_BITS = 11,
    BLOCK_COEFFICIENTS = 64,
    END_OF_BLOCK = 128, /* as a number of coefficients */
    MOST_UNIT_BLOCKS = 10,
    CHUNK_BYTES = 128,
    MOST_ROUNDS = 200, /* flat areas are periodic, and take a round a chunk */
};

/* Canonical codes. The next 16 bits begin with a code of the first length whose limit exceeds them. */
typedef struct {
    uint32_t limits[LONGEST_CODE + 1];
    int32_t offsets[LONGEST_CODE + 1]; /* from a code to its symbol's index */
    uint8_t symbols[256];
} HuffmanTable;

/* Places are in bits. An interval is the data between two restart markers. */
typedef struct {
    uint32_t start, end, interval_end;
    int32_t interval;
} ScanChunk;

/* The chunks follow it in memory, and then the data, without stuffing or markers and with 8 spare bytes. */
typedef struct {
    HuffmanTable tables[SCAN_TABLES];
    uint32_t table_choices; /* two bits a block: its table among those for DC, then among those for AC */
    int32_t unit_blocks, units, interval_units, intervals, chunk_count;
    uint32_t data_offset;
} JpegScan;

typedef struct {
    uint32_t place;
    int32_t block, coefficient;
} ScanState;

typedef struct {
    ScanState entry, exit;
    int blocks;
    bool sound, stale;
} ChunkWalk;

typedef struct {
    Grid grid;
    const JpegScan *scan;
    ChunkWalk *walks;     /* room for each chunk's */
    int *interval_blocks; /* and for each interval's count */
    int *whole;
} ScanCheck;

/* What a symbol takes up. No bits means a bad code. */
typedef struct {
    uint8_t bits, coefficients;
} Stride;

typedef struct {
    HuffmanTable tables[SCAN_TABLES];
    Stride strides[SCAN_TABLES][1 << PEEK_BITS];
} ScanShared;

KERNEL_FN Stride find_stride(const ScanShared *shared, int which, uint32_t next_bits, int shortest,
                             int longest) {
    const HuffmanTable *table = &shared->tables[which];
    const Stride none = {0, 0};
    int length = shortest;
    while (length <= longest && next_bits >= table->limits[length])
        length++;
    if (length > longest)
        return none;
    const int symbol =
        table->symbols[(uint8_t)((int)(next_bits >> (LONGEST_CODE - length)) + table->offsets[length])];
    const bool is_dc = which < SCAN_TABLES / 2;
    const int size = is_dc ? symbol : symbol % 16, run = is_dc ? 0 : symbol / 16;
    const Stride stride = {(uint8_t)(length + size),
                           (uint8_t)(symbol == 0 && !is_dc ? END_OF_BLOCK : run + 1)};
    return size > (is_dc ? 11 : 10) || (size == 0 && run % 15 != 0) ? none : stride;
}

KERNEL_FN uint32_t swap_bytes(uint32_t word) {
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

/* Holds two words, so that no load stands between one symbol and the next. */
typedef struct {
    const uint32_t *words;
    uint32_t index, first, second;
} BitReader;

KERNEL_FN BitReader reader_at(const uint32_t *words, uint32_t place) {
    const BitReader reader = {words, place / 32, swap_bytes(words[place / 32]),
                              swap_bytes(words[place / 32 + 1])};
    return reader;
}

/* The LONGEST_CODE bits at a place that is under a word beyond the last. */
KERNEL_FN uint32_t bits_at(BitReader *reader, uint32_t place) {
    if (place / 32 != reader->index) {
        reader->first = reader->second;
        reader->second = swap_bytes(reader->words[++reader->index + 1]);
    }
    return (uint32_t)(((uint64_t)reader->first << 32 | reader->second) << place % 32 >> (64 - LONGEST_CODE));
}

/* An interval is filled up to a whole byte: with ones, which are no code, or with too little to be a unit. */
KERNEL_FN bool is_at_padding(ScanState state, uint32_t next_bits, uint32_t left, int unit_blocks) {
    return left < 8 && state.block == 0 && state.coefficient == 0 &&
           ((int)left < 2 * unit_blocks || next_bits >> (LONGEST_CODE - left) == (1U << left) - 1);
}

KERNEL_FN void walk_chunk(const JpegScan *scan, const ScanShared *shared, ScanChunk chunk, ChunkWalk *walk) {
    const uint32_t choices = scan->table_choices;
    const int unit_blocks = scan->unit_blocks;
    ScanState state = walk->entry;
    BitReader reader = reader_at((const uint32_t *)((const char *)scan + scan->data_offset),
                                 min_i((int)state.place, (int)chunk.end));
    int blocks = 0;
    bool sound = true;
    while (state.place < chunk.end) {
        const uint32_t next_bits = bits_at(&reader, state.place);
        if (is_at_padding(state, next_bits, chunk.interval_end - state.place, unit_blocks)) {
            state.place = chunk.interval_end;
            break;
        }
        const int is_ac = state.coefficient > 0,
                  which = 2 * is_ac + (int)(choices >> (2 * state.block + is_ac) & 1);
        Stride stride = shared->strides[which][next_bits >> (LONGEST_CODE - PEEK_BITS)];
        if (stride.bits == 0 && next_bits >= shared->tables[which].limits[PEEK_BITS])
            stride = find_stride(shared, which, next_bits, PEEK_BITS + 1, LONGEST_CODE);
        const int passed = state.coefficient + stride.coefficients;
        const bool ends = passed >= BLOCK_COEFFICIENTS;
        sound &= stride.bits > 0 && (passed <= BLOCK_COEFFICIENTS || passed >= END_OF_BLOCK);
        state.place += (uint32_t)max_i(stride.bits, 1);
        state.coefficient = ends ? 0 : passed;
        state.block = state.block + ends == unit_blocks ? 0 : state.block + ends;
        blocks += ends;
    }
    walk->exit = state;
    walk->blocks = blocks;
    walk->sound = sound;
}

KERNEL_FN bool same_state(ScanState a, ScanState b) {
    return a.place == b.place && a.block == b.block && a.coefficient == b.coefficient;
}

/* Returns whether every chunk's walk began where its predecessor's ended. */
KERNEL_FN bool walk_round(const ScanCheck *args, const ScanShared *shared, const ScanChunk *chunks) {
    const int count = args->scan->chunk_count;
    FOR_THREADS(i, count) {
        if (args->walks[i].stale)
            walk_chunk(args->scan, shared, chunks[i], &args->walks[i]);
    }
    block_sync();
    int stale = 0;
    FOR_THREADS(i, count) {
        ChunkWalk *walk = &args->walks[i];
        walk->stale =
            i > 0 && chunks[i - 1].interval == chunks[i].interval && !same_state(walk->entry, walk[-1].exit);
        if (walk->stale)
            walk->entry = walk[-1].exit;
        stale |= walk->stale;
    }
    return block_max_i32(stale) == 0;
}

KERNEL_FN bool holds_every_block(const ScanCheck *args, const ScanChunk *chunks) {
    const JpegScan *scan = args->scan;
    int faults = 0;
    FOR_THREADS(i, scan->chunk_count) {
        const ChunkWalk walk = args->walks[i];
        const ScanState finish = {chunks[i].interval_end, 0, 0};
        faults |= !walk.sound || (chunks[i].end == chunks[i].interval_end && !same_state(walk.exit, finish));
        global_add(&args->interval_blocks[chunks[i].interval], walk.blocks);
    }
    block_sync();
    FOR_THREADS(i, scan->intervals)
        faults |= args->interval_blocks[i] !=
                  scan->unit_blocks * min_i(scan->interval_units, scan->units - i * scan->interval_units);
    return block_max_i32(faults) == 0;
}

KERNEL_FN void jpeg_check_scan(const ScanCheck *args, ScanShared *shared, int cell_x, int cell_y) {
    const JpegScan *scan = args->scan;
    const ScanChunk *chunks = (const ScanChunk *)(scan + 1);
    FOR_THREADS(i, (int)sizeof scan->tables)
        ((uint8_t *)shared->tables)[i] = ((const uint8_t *)scan->tables)[i];
    block_sync();
    FOR_THREADS(i, SCAN_TABLES << PEEK_BITS) {
        const int which = i >> PEEK_BITS, peek = i % (1 << PEEK_BITS);
        shared->strides[which][peek] =
            find_stride(shared, which, (uint32_t)peek << (LONGEST_CODE - PEEK_BITS), 1, PEEK_BITS);
    }
    FOR_THREADS(i, scan->intervals)
        args->interval_blocks[i] = 0;
    FOR_THREADS(i, scan->chunk_count) {
        const ChunkWalk guess = {{chunks[i].start, 0, 0}, {0, 0, 0}, 0, false, true};
        args->walks[i] = guess;
    }
    block_sync();
    bool settled = false;
    for (int round = 0; round < MOST_ROUNDS && !settled; round++)
        settled = walk_round(args, shared, chunks);
    const bool whole = settled && holds_every_block(args, chunks);
    if (block_leader())
        *args->whole = whole;
}
KERNEL_BLOCK(jpeg_check_scan, ScanCheck, ScanShared, 1024)
