#include "server/codec/jpeg_scan.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cpu/clones.h"
#include "gpu/kernel.h"

enum {
    TABLES = 2, /* of each kind, in a baseline file */
    PEEK_BITS = 11,
    LONGEST_CODE = 16,
    END_OF_BLOCK = 128, /* as a number of coefficients */
    LONGEST_RUN = 16,
    PADDING = DCTSIZE2 * 4 + 16, /* bytes that a block may read past the data before that is noticed */
};

/* What one or two symbols take up. No bits means a code that is longer than PEEK_BITS, or none. */
typedef struct {
    uint8_t bits, coefficients;
} Stride;

typedef struct {
    const JHUFF_TBL *source;
    bool is_dc;
    uint8_t lengths[1 << PEEK_BITS]; /* of the codes alone */
    Stride singles[1 << PEEK_BITS], pairs[1 << PEEK_BITS];
} Table;

typedef struct {
    const uint8_t *next;
    uint64_t window; /* from its highest bit down */
    unsigned count;
} Bits;

/* No bits for a symbol that 8-bit samples cannot need. */
static Stride stride_of(const Table *table, int length, int symbol) {
    const int size = table->is_dc ? symbol : symbol & 15, run = table->is_dc ? 0 : symbol >> 4;
    if (size > (table->is_dc ? 11 : 10) || (size == 0 && run != 0 && run != LONGEST_RUN - 1))
        return (Stride){0};
    return (Stride){(uint8_t)(length + size),
                    (uint8_t)(symbol == 0 && !table->is_dc ? END_OF_BLOCK : run + 1)};
}

static void pair_up(Table *table) {
    for (unsigned peek = 0; peek < 1 << PEEK_BITS; peek++) {
        const Stride first = table->pairs[peek] = table->singles[peek];
        if (first.bits == 0 || first.bits >= PEEK_BITS || first.coefficients == END_OF_BLOCK)
            continue;
        const unsigned rest = peek << first.bits & ((1 << PEEK_BITS) - 1);
        const Stride second = table->singles[rest];
        if (second.bits > 0 && table->lengths[rest] + first.bits <= PEEK_BITS)
            table->pairs[peek] = (Stride){first.bits + second.bits, first.coefficients + second.coefficients};
    }
}

static bool build_table(Table *table, const JHUFF_TBL *source, bool is_dc) {
    if (table->source || !source)
        return source != NULL;
    table->source = source;
    table->is_dc = is_dc;
    for (unsigned length = 1, code = 0, index = 0; length <= LONGEST_CODE; length++, code *= 2) {
        if (code + source->bits[length] >= 1U << length)
            return false;
        for (int left = source->bits[length]; left > 0; left--, code++, index++) {
            const Stride stride = stride_of(table, (int)length, source->huffval[index]);
            for (unsigned i = 0; length <= PEEK_BITS && i < 1U << (PEEK_BITS - length); i++) {
                table->singles[code << (PEEK_BITS - length) | i] = stride;
                table->lengths[code << (PEEK_BITS - length) | i] = (uint8_t)length;
            }
        }
    }
    if (!is_dc)
        pair_up(table);
    return true;
}

static Stride long_stride(const Table *table, uint64_t window) {
    for (unsigned length = 1, first = 0, index = 0; length <= LONGEST_CODE; length++) {
        const unsigned offset = (unsigned)(window >> (64 - length)) - first,
                       count = table->source->bits[length];
        if (offset < count)
            return stride_of(table, (int)length, table->source->huffval[index + offset]);
        index += count;
        first = 2 * (first + count);
    }
    return (Stride){0};
}

/* Returns the coefficients passed, or more than a block can hold for a bad code. */
KERNEL_FN int advance(Bits *bits, const Table *table, const Stride *strides) {
    uint64_t more;
    memcpy(&more, bits->next, sizeof more);
    bits->window |= be64toh(more) >> bits->count;
    bits->next += (63 - bits->count) / 8;
    bits->count |= 56;
    Stride stride = strides[bits->window >> (64 - PEEK_BITS)];
    if (__builtin_expect(stride.bits == 0, false) && (stride = long_stride(table, bits->window)).bits == 0)
        return 2 * END_OF_BLOCK;
    bits->window <<= stride.bits;
    bits->count -= stride.bits;
    return stride.coefficients;
}

KERNEL_FN bool skip_block(Bits *bits, const Table *dc, const Table *ac) {
    int passed = advance(bits, dc, dc->singles);
    while (passed < DCTSIZE2 - LONGEST_RUN)
        passed += advance(bits, ac, ac->pairs);
    while (passed < DCTSIZE2)
        passed += advance(bits, ac, ac->singles);
    return passed == DCTSIZE2 || (passed > END_OF_BLOCK && passed < END_OF_BLOCK + DCTSIZE2);
}

typedef struct {
    Table dc[TABLES], ac[TABLES];
    const jpeg_component_info *blocks[D_MAX_BLOCKS_IN_MCU]; /* of a unit */
    int block_count;
    uint8_t data[]; /* of one interval between restarts */
} Walk;

static bool prepare(Walk *walk, const struct jpeg_decompress_struct *jpeg) {
    for (int i = 0; i < jpeg->comps_in_scan; i++) {
        const jpeg_component_info *part = jpeg->cur_comp_info[i];
        const unsigned dc = (unsigned)part->dc_tbl_no, ac = (unsigned)part->ac_tbl_no;
        const int blocks = part->h_samp_factor * part->v_samp_factor;
        if (part->component_index != i || dc >= TABLES || ac >= TABLES ||
            part->quant_tbl_no >= NUM_QUANT_TBLS || !jpeg->quant_tbl_ptrs[part->quant_tbl_no] ||
            walk->block_count + blocks > D_MAX_BLOCKS_IN_MCU ||
            !build_table(&walk->dc[dc], jpeg->dc_huff_tbl_ptrs[dc], true) ||
            !build_table(&walk->ac[ac], jpeg->ac_huff_tbl_ptrs[ac], false))
            return false;
        for (int block = 0; block < blocks; block++)
            walk->blocks[walk->block_count++] = part;
    }
    return jpeg->Ss == 0 && jpeg->Se == DCTSIZE2 - 1 && jpeg->Ah == 0 && jpeg->Al == 0;
}

/* Copies the data up to the next marker without its stuffed zeros, and returns that marker, or -1. */
static int take_interval(const uint8_t **next, const uint8_t *end, uint8_t *data, size_t *size) {
    for (*size = 0;; ++*size) {
        const uint8_t *escape = memchr(*next, UINT8_MAX, (size_t)(end - *next));
        if (!escape || escape + 1 == end)
            return -1;
        memcpy(data + *size, *next, (size_t)(escape + 1 - *next));
        *size += (size_t)(escape - *next);
        *next = escape + 2;
        if (escape[1] != 0)
            return escape[1];
    }
}

CPU_CLONES static bool holds_units(Walk *walk, size_t size, int units) {
    Bits bits = {walk->data};
    for (int unit = 0; unit < units; unit++)
        for (int i = 0; i < walk->block_count; i++)
            if (bits.next > walk->data + size + sizeof bits.window ||
                !skip_block(&bits, &walk->dc[walk->blocks[i]->dc_tbl_no],
                            &walk->ac[walk->blocks[i]->ac_tbl_no]))
                return false;
    return (size_t)(bits.next - walk->data) - bits.count / 8 == size;
}

static bool walk_scan(Walk *walk, const struct jpeg_decompress_struct *jpeg) {
    const uint8_t *next = jpeg->src->next_input_byte, *end = next + jpeg->src->bytes_in_buffer;
    int left = divide_up((int)jpeg->image_width, DCTSIZE * jpeg->max_h_samp_factor) *
               divide_up((int)jpeg->image_height, DCTSIZE * jpeg->max_v_samp_factor);
    for (int interval = 0; left > 0; interval++) {
        const int units = jpeg->restart_interval ? min_i((int)jpeg->restart_interval, left) : left;
        left -= units;
        size_t size;
        if (take_interval(&next, end, walk->data, &size) !=
                (left > 0 ? JPEG_RST0 + interval % 8 : JPEG_EOI) ||
            !holds_units(walk, size, units))
            return false;
    }
    return next == end;
}

bool jpeg_scan_is_whole(const struct jpeg_decompress_struct *jpeg) {
    Walk *walk = calloc(1, sizeof *walk + jpeg->src->bytes_in_buffer + PADDING);
    const bool whole = walk && prepare(walk, jpeg) && walk_scan(walk, jpeg);
    free(walk);
    return whole;
}
