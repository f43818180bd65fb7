#include "evaluate/memory.h"

#include <stdint.h>
#include <string.h>

/* Past this many values, what is held is forgotten before the next batch. */
enum { MOST_VALUES = 1 << 26 };

static size_t *slot_of(const sbip_memory *m, const double *y) {
    const size_t d = m->evaluator->model->parameters;
    uint64_t hash = 0;
    for (size_t j = 0; j < d; j++) {
        uint64_t bits;
        memcpy(&bits, y + j, sizeof bits);
        hash = (hash ^ bits ^ hash >> 29) * 0x9e3779b97f4a7c15;
    }
    size_t at = (size_t)(hash >> 32) % m->slot_count;
    while (m->slots[at] && memcmp(m->points + (m->slots[at] - 1) * d, y, d * sizeof *y) != 0)
        at = (at + 1) % m->slot_count;
    return m->slots + at;
}

static sbip_status make_room(sbip_memory *m, size_t count, sbip_error *err) {
    const size_t d = m->evaluator->model->parameters, width = m->evaluator->threads.outputs;
    if (m->count * (d + width) > MOST_VALUES) m->count = m->slot_count = 0;
    SBIP_RESERVE(&m->arena, m->points, (m->count + count) * d);
    SBIP_RESERVE(&m->arena, m->rows, (m->count + count) * width);
    if (2 * (m->count + count) < m->slot_count) return sbip_arena_check(&m->arena, "keeping solves", err);
    sbip_release(&m->arena, m->slots);
    m->slot_count = 4 * (m->count + count) + 1;
    SBIP_TAKE(&m->arena, m->slots, m->slot_count);
    SBIP_TRY(sbip_arena_check(&m->arena, "keeping solves", err));
    for (size_t i = 0; i < m->count; i++) *slot_of(m, m->points + i * d) = i + 1;
    return SBIP_OK;
}

sbip_status sbip_recall(void *user, size_t count, const double *y, double *f, sbip_error *err) {
    sbip_memory *m = user;
    const size_t d = m->evaluator->model->parameters, width = m->evaluator->threads.outputs;
    SBIP_TRY(make_room(m, count, err));
    const size_t known = m->count;
    for (const double *point = y; point < y + count * d; point += d) {
        size_t *slot = slot_of(m, point);
        if (*slot) continue;
        memcpy(m->points + m->count * d, point, d * sizeof *y);
        *slot = ++m->count;
    }
    const sbip_status status =
        sbip_evaluate(m->evaluator, m->count - known, m->points + known * d, m->rows + known * width, err);
    if (status != SBIP_OK) {
        m->count = known;
        m->slot_count = 0;
        return status;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(f + i * width, m->rows + (*slot_of(m, y + i * d) - 1) * width, width * sizeof *f);
    return SBIP_OK;
}
