/* The model types, methods, rules and studies. */
#include "report/json.h"

static const struct {
    const char *key, *heading;
    sbip_registry *entry;
} registries[] = {
    {"models", "Model types (model.type)", sbip_model_entry},
    {"methods", "Methods (method.type)", sbip_method_entry},
    {"rules", "Rules (method.rule)", sbip_rule_entry},
    {"studies", "Studies (smolyak-bip study NAME FILE)", sbip_study_entry},
};

static void write_text(const void *subject, FILE *stream) {
    (void)subject;
    for (size_t k = 0; k < SBIP_COUNT(registries); k++) {
        fprintf(stream, "%s%s\n", k ? "\n" : "", registries[k].heading);
        const sbip_entry *entry = NULL;
        for (size_t i = 0; (entry = registries[k].entry(i)); i++)
            fprintf(stream, "  %-16s %s\n", entry->name, entry->summary);
    }
}

static json_t *entry_as_json(const sbip_entry *entry) {
    return sbip_json_object((sbip_json_member[]){
        {"name", json_string(entry->name)}, {"summary", json_string(entry->summary)}, {0}});
}

static json_t *as_json(void) {
    sbip_json_member members[SBIP_COUNT(registries) + 1] = {{0}};
    for (size_t k = 0; k < SBIP_COUNT(registries); k++) {
        members[k] = (sbip_json_member){registries[k].key, json_array()};
        for (size_t i = 0; registries[k].entry(i); i++)
            members[k].value = sbip_json_append(members[k].value, entry_as_json(registries[k].entry(i)));
    }
    return sbip_json_object(members);
}

sbip_status sbip_registries_write(sbip_format format, FILE *stream, sbip_error *err) {
    if (format == SBIP_JSON) return sbip_json_write(as_json(), stream, err);
    return sbip_output(write_text, NULL, stream, err);
}
