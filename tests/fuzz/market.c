/* A Matrix Market file gives the same matrix in sparse and in dense form. */
#include "input/market.h"
#include "tests/fuzz/fuzz.h"

enum { LONGEST_SIDE = 300 };

static void compare_forms(const sbip_triplets *entries, sbip_arena *arena) {
    sbip_error err = {""};
    sbip_dense dense;
    sbip_sparse sparse;
    const bool is_finite = is_accepted(sbip_triplets_to_dense(entries, arena, &dense, &err), &err);
    REQUIRE(is_finite == is_accepted(sbip_triplets_to_sparse(entries, arena, &sparse, &err), &err));
    if (!is_finite) return;
    for (size_t i = 0, k = 0; i < dense.rows; i++) {
        for (size_t j = 0; j < dense.columns; j++) {
            const double value = dense.value[i * dense.columns + j];
            if (value == 0) continue;
            REQUIRE(isfinite(value) && sparse.column[k] == j && sparse.value[k] == value);
            k++;
        }
        REQUIRE(sparse.start[i + 1] == k);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *memory = NULL;
    sbip_file file = file_of(bytes, size, true, &memory);
    sbip_arena arena = {0};
    sbip_error err = {""};
    sbip_triplets entries;
    const bool has_banner = sbip_is_market(&file);
    if (is_accepted(sbip_market_read(&file, &arena, &entries, &err), &err)) {
        REQUIRE(has_banner);
        for (size_t k = 0; k < entries.count; k++)
            REQUIRE(entries.entry[k].row < entries.rows && entries.entry[k].column < entries.columns);
        if (sbip_max(entries.rows, entries.columns) <= LONGEST_SIDE) compare_forms(&entries, &arena);
    }
    sbip_arena_free(&arena);
    free(memory);
    return 0;
}
