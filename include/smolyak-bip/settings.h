/* The text of a problem file, parsed but not yet interpreted. */
#ifndef SMOLYAK_BIP_SETTINGS_H
#define SMOLYAK_BIP_SETTINGS_H

#include <smolyak-bip/status.h>

typedef struct sbip_settings sbip_settings;

/* On success the caller owns *settings. Files that the settings name are relative to the folder of `path`. */
SBIP_API sbip_status sbip_settings_read(const char *path, sbip_settings **settings, sbip_error *err);

/* The same from a YAML string. Files are relative to the working folder. */
SBIP_API sbip_status sbip_settings_parse(const char *yaml, sbip_settings **settings, sbip_error *err);

/* Applies "dotted.path=YAML value", whether or not the key exists. */
SBIP_API sbip_status sbip_settings_set(sbip_settings *settings, const char *assignment, sbip_error *err);

/* Problems made from these settings keep every solve in the SQLite file `path`, and take from it those that
 * it has. */
SBIP_API sbip_status sbip_settings_use_store(sbip_settings *settings, const char *path, sbip_error *err);

/* Accepts NULL, as every sbip_*_free does. */
SBIP_API void sbip_settings_free(sbip_settings *settings);

#endif
