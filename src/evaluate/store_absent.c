/* Stands in for store.c in a build without SQLite. No store opens, so none is read or written. */
#include "evaluate/store.h"

static sbip_status refuse(sbip_error *err) {
    return sbip_fail(err, SBIP_BAD_INPUT, "a store needs SQLite, and this smolyak-bip was built without it");
}

sbip_status sbip_store_open(const char *path, sbip_digest model, const char *description, sbip_store **store,
                            sbip_error *err) {
    (void)path, (void)model, (void)description;
    *store = NULL;
    return refuse(err);
}

void sbip_store_close(sbip_store *store) { (void)store; }

sbip_status sbip_store_outputs(sbip_store *store, size_t *outputs, sbip_error *err) {
    (void)store, (void)outputs;
    return refuse(err);
}

sbip_status sbip_store_find(sbip_store *store, const sbip_records *records, bool *found, sbip_error *err) {
    (void)store, (void)records, (void)found;
    return refuse(err);
}

sbip_status sbip_store_keep(sbip_store *store, const sbip_records *records, sbip_error *err) {
    (void)store, (void)records;
    return refuse(err);
}
