/* A solve is found by its model, its kind and a hash of its point, and the point is then compared in full.
 * With a write-ahead log, a commit needs no flush to outlive the process, and a power cut loses only the last
 * ones. */
#include "evaluate/store.h"

#include <pthread.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "core/arena.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a store holds little-endian doubles");

enum { APPLICATION = 0x53424950, FORMAT = 1, PATIENCE_MS = 60000, RETRY_MS = 10, LONGEST_DESCRIPTION = 4096 };

static const char SCHEMA[] =
    "CREATE TABLE models (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, description TEXT NOT NULL);"
    "CREATE TABLE solves (model INTEGER NOT NULL REFERENCES models, kind INTEGER NOT NULL, hash INTEGER NOT "
    "NULL,"
    " point BLOB NOT NULL, result BLOB NOT NULL);"
    "CREATE INDEX solves_by_point ON solves (model, kind, hash);"
    "PRAGMA application_id = 0x53424950; PRAGMA user_version = 1;";

struct sbip_store {
    sbip_arena arena;
    const char *path;
    pthread_mutex_t lock;
    sqlite3 *db;
    sqlite3_stmt *find, *keep;
    sqlite3_int64 model;
};

static sbip_status status_of(const sbip_store *store, int code, sbip_error *err) {
    if (code == SQLITE_OK || code == SQLITE_DONE || code == SQLITE_ROW) return SBIP_OK;
    if (code == SQLITE_NOTADB)
        return sbip_fail(err, SBIP_BAD_INPUT, "%s is not a store of solves, and is left as it is",
                         store->path);
    const int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(store->db) : 0;
    return sbip_fail(err, code == SQLITE_CANTOPEN ? SBIP_BAD_INPUT : SBIP_FAILED, "the store %s: %s%s%s",
                     store->path, sqlite3_errstr(code), cause ? ": " : "", cause ? strerror(cause) : "");
}

static int execute(const sbip_store *store, const char *sql) {
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL);
}

/* Commits if `code` is no fault, and otherwise rolls back. */
static sbip_status finish(const sbip_store *store, int code, sbip_error *err) {
    const sbip_status status = status_of(
        store,
        code == SQLITE_OK || code == SQLITE_DONE || code == SQLITE_ROW ? execute(store, "COMMIT") : code,
        err);
    if (!sqlite3_get_autocommit(store->db)) execute(store, "ROLLBACK");
    return status;
}

/* Runs a query from sqlite3_mprintf, which it frees, for its first value. That stays 0 if there is no row. */
static int ask(const sbip_store *store, char *sql, sqlite3_int64 *value) {
    sqlite3_stmt *query = NULL;
    int code = sql ? sqlite3_prepare_v2(store->db, sql, -1, &query, NULL) : SQLITE_NOMEM;
    if (code == SQLITE_OK) code = sqlite3_step(query);
    *value = code == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    sqlite3_free(sql);
    return code == SQLITE_ROW || code == SQLITE_DONE ? SQLITE_OK : code;
}

/* The format is 0 for a file that holds nothing yet. One query sees one state of the file. */
static sbip_status recognise(const sbip_store *store, sqlite3_int64 *format, sbip_error *err) {
    SBIP_TRY(status_of(
        store,
        ask(store,
            sqlite3_mprintf(
                "SELECT CASE WHEN application_id = %d AND user_version > 0 THEN user_version"
                " WHEN application_id = 0 AND NOT EXISTS (SELECT 1 FROM sqlite_master) THEN 0 ELSE -1 END"
                " FROM pragma_application_id, pragma_user_version",
                APPLICATION),
            format),
        err));
    if (*format < 0) return status_of(store, SQLITE_NOTADB, err);
    if (*format <= FORMAT) return SBIP_OK;
    return sbip_fail(err, SBIP_BAD_INPUT, "the store %s has format %lld, and this version reads up to %d",
                     store->path, *format, FORMAT);
}

static sbip_status register_model(sbip_store *store, sbip_digest model, const char *description,
                                  sbip_error *err) {
    char digest[2 * sizeof model.bytes + 1];
    for (size_t i = 0; i < sizeof model.bytes; i++)
        sqlite3_snprintf(3, digest + 2 * i, "%02x", model.bytes[i]);
    sqlite3_int64 format, unused;
    SBIP_TRY(status_of(store, execute(store, "BEGIN IMMEDIATE"), err));
    SBIP_TRY(recognise(store, &format, err));
    int code = format ? SQLITE_OK : execute(store, SCHEMA);
    if (code == SQLITE_OK)
        code =
            ask(store,
                sqlite3_mprintf("INSERT OR IGNORE INTO models (digest, description) VALUES (x'%s', '%!.*q')",
                                digest, LONGEST_DESCRIPTION, description),
                &unused);
    if (code == SQLITE_OK)
        code =
            ask(store, sqlite3_mprintf("SELECT id FROM models WHERE digest = x'%s'", digest), &store->model);
    return finish(store, code, err);
}

static sbip_status open_database(sbip_store *store, const char *file, sbip_digest model,
                                 const char *description, sbip_error *err) {
    SBIP_TRY(
        status_of(store,
                  sqlite3_open_v2(file, &store->db,
                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL),
                  err));
    sqlite3_busy_timeout(store->db, PATIENCE_MS);
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_int64 format;
    SBIP_TRY(recognise(store, &format, err));
    /* A change of the journal does not wait for another run's lock by itself. */
    int code = SQLITE_BUSY;
    for (int waited = 0; code == SQLITE_BUSY && waited < PATIENCE_MS; waited += RETRY_MS)
        if ((code = execute(
                 store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536;"
                        "PRAGMA wal_autocheckpoint = 16384")) == SQLITE_BUSY)
            sqlite3_sleep(RETRY_MS);
    SBIP_TRY(status_of(store, code, err));
    SBIP_TRY(register_model(store, model, description, err));
    code = sqlite3_prepare_v2(
        store->db, "SELECT result FROM solves WHERE model = ?1 AND kind = ?2 AND hash = ?3 AND point = ?4",
        -1, &store->find, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_prepare_v2(store->db, "INSERT INTO solves VALUES (?1, ?2, ?3, ?4, ?5)", -1,
                                  &store->keep, NULL);
    return status_of(store, code, err);
}

/* SQLite would take a device, or a file of one byte, for an empty database. */
static bool only_looks_empty(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && (about.st_size == 1 || !S_ISREG(about.st_mode));
}

sbip_status sbip_store_open(const char *path, sbip_digest model, const char *description, sbip_store **store,
                            sbip_error *err) {
    sbip_arena arena = {0};
    sbip_store *fresh = *store = sbip_take(&arena, 1, sizeof *fresh);
    SBIP_TRY(sbip_arena_check(&arena, "the store", err));
    *fresh = (sbip_store){.arena = arena, .lock = PTHREAD_MUTEX_INITIALIZER};
    fresh->path = sbip_print(&fresh->arena, "%s", path);
    /* With a folder in front, no name means a URI or a database in memory. */
    const char *file = sbip_print(&fresh->arena, "%s%s", *path == '/' ? "" : "./", path);
    sbip_status status = sbip_arena_check(&fresh->arena, "the store", err);
    if (status == SBIP_OK)
        status = only_looks_empty(path) ? status_of(fresh, SQLITE_NOTADB, err)
                                        : open_database(fresh, file, model, description, err);
    if (status == SBIP_OK) return SBIP_OK;
    sbip_store_close(fresh);
    *store = NULL;
    return status;
}

void sbip_store_close(sbip_store *store) {
    if (!store) return;
    sqlite3_finalize(store->find);
    sqlite3_finalize(store->keep);
    sqlite3_close(store->db);
    sbip_arena_free(&store->arena);
}

sbip_status sbip_store_outputs(sbip_store *store, size_t *outputs, sbip_error *err) {
    sqlite3_int64 bytes;
    SBIP_TRY(status_of(
        store,
        ask(store,
            sqlite3_mprintf("SELECT length(result) FROM solves WHERE model = %lld AND kind = %d LIMIT 1",
                            store->model, SBIP_OUTPUTS),
            &bytes),
        err));
    *outputs = (size_t)bytes / sizeof(double);
    return SBIP_OK;
}

static int bind_point(const sbip_store *store, sqlite3_stmt *statement, const sbip_records *records,
                      size_t i) {
    const double *y = records->y + i * records->dimension;
    sqlite3_reset(statement);
    sqlite3_bind_int64(statement, 1, store->model);
    sqlite3_bind_int(statement, 2, (int)records->kind);
    sqlite3_bind_int64(statement, 3, (sqlite3_int64)XXH3_64bits(y, records->dimension * sizeof *y));
    return sqlite3_bind_blob64(statement, 4, y, records->dimension * sizeof *y, SQLITE_STATIC);
}

sbip_status sbip_store_find(sbip_store *store, const sbip_records *records, bool *found, sbip_error *err) {
    const size_t bytes = records->width * sizeof *records->f;
    pthread_mutex_lock(&store->lock);
    int code = execute(store, "BEGIN");
    for (size_t i = 0; code == SQLITE_OK && i < records->count; i++) {
        code = bind_point(store, store->find, records, i);
        if (code == SQLITE_OK) code = sqlite3_step(store->find);
        found[i] = code == SQLITE_ROW && (size_t)sqlite3_column_bytes(store->find, 0) == bytes;
        if (found[i]) memcpy(records->f + i * records->width, sqlite3_column_blob(store->find, 0), bytes);
        if (code == SQLITE_ROW || code == SQLITE_DONE) code = SQLITE_OK;
    }
    sqlite3_reset(store->find);
    const sbip_status status = finish(store, code, err);
    pthread_mutex_unlock(&store->lock);
    return status;
}

sbip_status sbip_store_keep(sbip_store *store, const sbip_records *records, sbip_error *err) {
    pthread_mutex_lock(&store->lock);
    int code = execute(store, "BEGIN IMMEDIATE");
    for (size_t i = 0; (code == SQLITE_OK || code == SQLITE_DONE) && i < records->count; i++) {
        code = bind_point(store, store->keep, records, i);
        if (code == SQLITE_OK)
            code = sqlite3_bind_blob64(store->keep, 5, records->f + i * records->width,
                                       records->width * sizeof *records->f, SQLITE_STATIC);
        if (code == SQLITE_OK) code = sqlite3_step(store->keep);
    }
    sqlite3_reset(store->keep);
    const sbip_status status = finish(store, code, err);
    pthread_mutex_unlock(&store->lock);
    return status;
}
