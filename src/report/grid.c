/* A grid's nodes and weights, written block by block. Millions of nodes share a few distinct numbers, so the
 * text of each number is kept and copied. */
#include <stdint.h>
#include <string.h>

#include "core/arena.h"
#include "report/json.h"
#include "report/text.h"

enum { CACHE_BITS = 14, NUMERAL_SIZE = 31, BLOCK_VALUES = 1 << 14 };

typedef struct {
    uint64_t bits;
    char text[NUMERAL_SIZE];
    uint8_t length; /* 0 while the slot is unused */
} numeral;

/* The rows of a matrix whose columns are the coordinates, the weight, or both. */
typedef struct {
    bool has_node, has_weight;
    const char *between_rows;
} layout;

typedef struct {
    const sbip_grid *grid;
    size_t dimension, block_rows;
    numeral *cache;
    double *nodes; /* block_rows x dimension */
    char *text;    /* of one block */
} printer;

static char *put_number(const printer *p, char *at, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    numeral *known = &p->cache[(bits ^ bits >> 32) * 0x9E3779B97F4A7C15U >> (64 - CACHE_BITS)];
    if (known->length == 0 || known->bits != bits) {
        known->bits = bits;
        known->length = (uint8_t)snprintf(known->text, NUMERAL_SIZE, "%.17g", value == 0 ? 0 : value);
    }
    memcpy(at, known->text, NUMERAL_SIZE);
    at[known->length] = ',';
    return at + known->length + 1;
}

static void write_rows(const printer *p, layout rows, FILE *stream) {
    const size_t size = sbip_grid_size(p->grid), width = rows.has_node ? p->dimension : 0;
    const double *weights = sbip_grid_weights(p->grid);
    for (size_t first = 0; first < size && !ferror(stream); first += p->block_rows) {
        const size_t count = sbip_min(p->block_rows, size - first);
        if (rows.has_node) sbip_grid_nodes(p->grid, first, count, p->nodes);
        char *at = p->text;
        for (size_t i = 0; i < count; i++) {
            if (first + i > 0) at = stpcpy(at, rows.between_rows);
            for (size_t j = 0; j < width; j++) at = put_number(p, at, p->nodes[i * width + j]);
            if (rows.has_weight) at = put_number(p, at, weights[first + i]);
            at--; /* the last comma */
        }
        fwrite(p->text, 1, (size_t)(at - p->text), stream);
    }
}

static void write_csv(const void *subject, FILE *stream) {
    const printer *p = subject;
    for (size_t j = 0; j < p->dimension; j++) fprintf(stream, "y%zu,", j + 1);
    fputs("weight\n", stream);
    write_rows(p, (layout){.has_node = true, .has_weight = true, .between_rows = "\n"}, stream);
    fputc('\n', stream);
}

static void write_json(const void *subject, FILE *stream) {
    const printer *p = subject;
    fprintf(stream, "{\"points\": %zu, \"weight_sum\": %.17g, \"nodes\": [[", sbip_grid_size(p->grid),
            sbip_grid_weight_sum(p->grid));
    write_rows(p, (layout){.has_node = true, .between_rows = "],["}, stream);
    fputs("]], \"weights\": [", stream);
    write_rows(p, (layout){.has_weight = true, .between_rows = ","}, stream);
    fputs("]}\n", stream);
}

sbip_status sbip_grid_write(const sbip_grid *grid, size_t dimension, sbip_format format, FILE *stream,
                            sbip_error *err) {
    printer p = {.grid = grid, .dimension = dimension, .block_rows = BLOCK_VALUES / (dimension + 1) + 1};
    sbip_arena arena = {0};
    SBIP_TAKE(&arena, p.cache, (size_t)1 << CACHE_BITS);
    SBIP_TAKE(&arena, p.nodes, p.block_rows * dimension);
    SBIP_TAKE(&arena, p.text, p.block_rows * (dimension + 2) * NUMERAL_SIZE);
    sbip_status status = sbip_arena_check(&arena, "writing a grid", err);
    if (status == SBIP_OK)
        status = sbip_output(format == SBIP_JSON ? write_json : write_csv, &p, stream, err);
    sbip_arena_free(&arena);
    return status;
}

static void write_summary(const void *grid, FILE *stream) {
    sbip_text_item(stream, "Points", "%zu", sbip_grid_size(grid));
    sbip_text_item(stream, "Weight sum", "%.17g", sbip_grid_weight_sum(grid));
}

sbip_status sbip_grid_write_summary(const sbip_grid *grid, sbip_format format, FILE *stream,
                                    sbip_error *err) {
    if (format == SBIP_TEXT) return sbip_output(write_summary, grid, stream, err);
    json_t *summary = sbip_json_object((sbip_json_member[]){
        {"points", sbip_json_count(sbip_grid_size(grid))},
        {"weight_sum", sbip_json_number(sbip_grid_weight_sum(grid))},
        {0},
    });
    return sbip_json_write(summary, stream, err);
}
