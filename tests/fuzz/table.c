/* A table has finite values, and the same ones with Windows's line ends. */
#include "input/table.h"
#include "tests/fuzz/fuzz.h"

static sbip_file with_crlf(sbip_file file, sbip_arena *arena) {
    char *text = sbip_take(arena, 2 * (size_t)(file.end - file.next) + 3, 1), *end = text;
    REQUIRE(text);
    const char *line = NULL;
    for (size_t length = 0; sbip_file_line(&file, &line, &length);)
        end = stpcpy(mempcpy(end, line, length), "\r\n");
    return (sbip_file){.path = file.path, .next = text, .end = end};
}

static void read_both_ways(sbip_file file, const char *const *picks) {
    sbip_arena arena = {0};
    sbip_error err = {""};
    sbip_dense table, again;
    const sbip_file windows = with_crlf(file, &arena);
    const bool is_read = is_accepted(sbip_table_read(&file, picks, &arena, &table, &err), &err);
    REQUIRE(is_read == (sbip_table_read(&windows, picks, &arena, &again, NULL) == SBIP_OK));
    if (is_read) {
        REQUIRE(table.rows > 0 && table.columns > 0);
        REQUIRE(table.rows == again.rows && table.columns == again.columns);
        for (size_t k = 0; k < table.rows * table.columns; k++)
            REQUIRE(isfinite(table.value[k]) && table.value[k] == again.value[k]);
    }
    sbip_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *memory = NULL;
    const sbip_file file = file_of(bytes, size, true, &memory);
    read_both_ways(file, (const char *[]){NULL});
    read_both_ways(file, size % 2 ? (const char *[]){"b", NULL} : (const char *[]){"2", "1", NULL});
    free(memory);
    return 0;
}
