#include "input/gmsh.h"

#include <stdlib.h>
#include <string.h>

#include "input/number.h"
#include "input/scanner.h"

enum { INT = 4, SIZE = 8, POINT = 15, MOST_GROUPS_EACH = 16 };

/* A node, a physical group or an entity is found by its dimension and tag. */
typedef struct {
    int64_t dimension, tag;
} key;

typedef struct {
    key key;
    double position[3];
} node;

typedef struct {
    key key;
    size_t count;
    uint32_t group[MOST_GROUPS_EACH];
} entity;

typedef struct {
    sbip_scanner in;
    sbip_arena *arena;
    sbip_gmsh *mesh;
    bool is_old, is_binary; /* format 2.2 */
    node *nodes;
    entity *entities;
    size_t entity_count, physical_count;
    struct {
        key key;
        uint32_t group;
    } physical[SBIP_MAX_GROUPS];
} reader;

static bool is_sound(reader *r) {
    if (r->in.status == SBIP_OK) r->in.status = sbip_arena_check(r->arena, "the mesh", r->in.err);
    return r->in.status == SBIP_OK;
}

static int compare_keys(const void *left, const void *right) {
    const key *a = left, *b = right;
    if (a->dimension != b->dimension) return a->dimension < b->dimension ? -1 : 1;
    return (a->tag > b->tag) - (a->tag < b->tag);
}

static int64_t read_dimension(reader *r) {
    const int64_t dimension = sbip_scan_integer(&r->in, INT);
    if (dimension >= 0 && dimension <= 3) return dimension;
    sbip_scan_fail(&r->in, "%lld is no dimension", (long long)dimension);
    return 0;
}

/* ---- Groups ---- */

/* The group with this key. A new one gets `name`, or if that is NULL one from its key. */
static uint32_t find_group(reader *r, key wanted, const char *name) {
    sbip_gmsh *mesh = r->mesh;
    if (wanted.dimension == 0) return SBIP_NO_GROUP;
    for (size_t i = 0; i < r->physical_count; i++)
        if (compare_keys(&r->physical[i].key, &wanted) == 0) return r->physical[i].group;
    if (!name || !*name)
        name = sbip_print(r->arena, "%s_%lld",
                          (const char *[]){"curve", "surface", "volume"}[wanted.dimension - 1],
                          (long long)wanted.tag);
    if (r->physical_count == SBIP_MAX_GROUPS)
        sbip_scan_fail(&r->in, "there are over %d physical groups", SBIP_MAX_GROUPS);
    SBIP_RESERVE(r->arena, mesh->group_names, mesh->groups + 1);
    if (!is_sound(r)) return SBIP_NO_GROUP;
    uint32_t group = 0;
    while (group < mesh->groups && strcmp(mesh->group_names[group], name) != 0) group++;
    if (group == mesh->groups) mesh->group_names[mesh->groups++] = name;
    r->physical[r->physical_count].key = wanted;
    return r->physical[r->physical_count++].group = group;
}

static void read_names(reader *r) {
    for (size_t count = sbip_scan_count(&r->in, INT); count-- > 0 && is_sound(r);) {
        key found = {.dimension = read_dimension(r)};
        found.tag = sbip_scan_integer(&r->in, INT);
        size_t length;
        const char *quoted = sbip_scan_line(&r->in, &length);
        if (length < 2 || length > 258 || *quoted != '"' || quoted[length - 1] != '"')
            sbip_scan_fail(&r->in, "expected a name in quotes");
        else
            find_group(r, found, sbip_print(r->arena, "%.*s", (int)length - 2, quoted + 1));
    }
}

/* A negative tag of a group only turns the entity round. */
static void read_entity(reader *r, int64_t dimension, entity *made) {
    *made = (entity){.key = {dimension, sbip_scan_integer(&r->in, INT)}};
    for (size_t i = 0; i < (dimension ? 6 : 3); i++) sbip_scan_real(&r->in);
    const size_t groups = sbip_scan_count(&r->in, SIZE);
    if (groups > MOST_GROUPS_EACH)
        sbip_scan_fail(&r->in, "an entity is in over %d physical groups", MOST_GROUPS_EACH);
    while (made->count < groups && is_sound(r))
        made->group[made->count++] =
            find_group(r, (key){dimension, llabs(sbip_scan_integer(&r->in, INT))}, NULL);
    for (size_t bounds = dimension ? sbip_scan_count(&r->in, SIZE) : 0; bounds-- > 0 && is_sound(r);)
        sbip_scan_integer(&r->in, INT);
}

static void read_entities(reader *r) {
    size_t counts[4];
    r->in.is_binary = r->is_binary;
    for (size_t d = 0; d < 4; d++) counts[d] = sbip_scan_count(&r->in, SIZE);
    for (size_t d = 0; d < 4; d++)
        for (size_t i = 0; i < counts[d]; i++) {
            SBIP_RESERVE(r->arena, r->entities, r->entity_count + 1);
            if (!is_sound(r)) return;
            read_entity(r, (int64_t)d, &r->entities[r->entity_count++]);
        }
    if (r->entity_count) qsort(r->entities, r->entity_count, sizeof *r->entities, compare_keys);
}

/* ---- Nodes ---- */

static void read_position(reader *r, node *made, size_t parameters) {
    for (size_t d = 0; d < 3; d++) made->position[d] = sbip_scan_real(&r->in);
    while (parameters-- > 0) sbip_scan_real(&r->in);
}

/* Format 4.1 lists a block's tags before its positions, and format 2.2 each tag with its own. */
static void read_node_block(reader *r, size_t count, size_t parameters) {
    const size_t first = r->mesh->vertices;
    for (size_t i = first; i < first + count; i++) {
        SBIP_RESERVE(r->arena, r->nodes, i + 1);
        if (!is_sound(r)) return;
        r->nodes[i].key = (key){0, sbip_scan_integer(&r->in, r->is_old ? INT : SIZE)};
        if (r->is_old) read_position(r, &r->nodes[i], 0);
    }
    for (size_t i = first; !r->is_old && i < first + count; i++) read_position(r, &r->nodes[i], parameters);
    r->mesh->vertices += count;
}

/* The number of blocks, and in *total that of their items. In format 2.2 this is a line of text. */
static size_t read_heading(reader *r, size_t *total) {
    r->in.is_binary = r->is_binary && !r->is_old;
    const size_t blocks = r->is_old ? 1 : sbip_scan_count(&r->in, SIZE);
    *total = sbip_scan_count(&r->in, SIZE);
    for (size_t i = 0; !r->is_old && i < 2; i++) sbip_scan_integer(&r->in, SIZE);
    if (r->is_old && r->is_binary) r->in.file.next += r->in.file.next < r->in.file.end;
    r->in.is_binary = r->is_binary;
    return blocks;
}

static void read_nodes(reader *r) {
    sbip_gmsh *mesh = r->mesh;
    size_t total, blocks = read_heading(r, &total);
    if (r->nodes) sbip_scan_fail(&r->in, "the nodes are listed twice");
    if (r->is_old) read_node_block(r, total, 0);
    while (!r->is_old && blocks-- > 0 && is_sound(r)) {
        const int64_t dimension = read_dimension(r);
        sbip_scan_integer(&r->in, INT);
        const size_t parameters = sbip_scan_integer(&r->in, INT) ? (size_t)dimension : 0;
        read_node_block(r, sbip_scan_count(&r->in, SIZE), parameters);
    }
    if (mesh->vertices != total)
        sbip_scan_fail(&r->in, "%zu nodes are announced, and %zu listed", total, mesh->vertices);
    SBIP_TAKE(r->arena, mesh->position, mesh->vertices);
    if (!is_sound(r) || !r->nodes) return;
    qsort(r->nodes, total, sizeof *r->nodes, compare_keys);
    for (size_t i = 0; i < total; i++) {
        memcpy(mesh->position[i], r->nodes[i].position, sizeof *mesh->position);
        if (i && r->nodes[i].key.tag == r->nodes[i - 1].key.tag)
            sbip_scan_fail(&r->in, "two nodes have the tag %lld", (long long)r->nodes[i].key.tag);
    }
}

/* ---- Elements ---- */

static uint32_t dimension_of_type(reader *r, int64_t type) {
    static const char *const shapes[] = {
        [3] = "quadrangles", [5] = "hexahedra", [6] = "prisms", [7] = "pyramids"};
    if (type == POINT || type == 1 || type == 2 || type == 4)
        return type == POINT ? 0 : type == 4 ? 3 : (uint32_t)type;
    sbip_scan_fail(&r->in, "there are %s (type %lld); only triangles and tetrahedra of order 1 are supported",
                   type >= 3 && type <= 7 ? shapes[type] : "elements of a higher order or an unknown kind",
                   (long long)type);
    return 0;
}

static void read_simplex(reader *r, uint32_t dimension, size_t groups, const uint32_t *group) {
    sbip_gmsh *mesh = r->mesh;
    sbip_simplex made = {.dimension = dimension, .group = SBIP_NO_GROUP};
    for (size_t a = 0; a <= dimension; a++) {
        const key wanted = {0, sbip_scan_integer(&r->in, r->is_old ? INT : SIZE)};
        const node *found =
            r->nodes ? bsearch(&wanted, r->nodes, mesh->vertices, sizeof *found, compare_keys) : NULL;
        if (found) made.vertex[a] = (size_t)(found - r->nodes);
        if (!found)
            sbip_scan_fail(&r->in, "an element has the node %lld, which is not listed before it",
                           (long long)wanted.tag);
    }
    SBIP_RESERVE(r->arena, mesh->simplices, mesh->count + groups + 1);
    for (size_t i = 0; dimension && is_sound(r) && i < sbip_max(groups, 1); i++) {
        if (groups) made.group = group[i];
        mesh->simplices[mesh->count++] = made;
    }
}

static size_t read_element_block(reader *r) {
    key wanted = {.dimension = read_dimension(r)};
    wanted.tag = sbip_scan_integer(&r->in, INT);
    const uint32_t dimension = dimension_of_type(r, sbip_scan_integer(&r->in, INT));
    const size_t count = sbip_scan_count(&r->in, SIZE);
    const entity *owner =
        r->entities ? bsearch(&wanted, r->entities, r->entity_count, sizeof *owner, compare_keys) : NULL;
    for (size_t i = 0; i < count && is_sound(r); i++) {
        sbip_scan_integer(&r->in, SIZE);
        read_simplex(r, dimension, owner ? owner->count : 0, owner ? owner->group : NULL);
    }
    return count;
}

/* In text each element has its type and its number of tags; in binary a run of them shares those. The first
 * tag is the physical group. */
static size_t read_old_elements(reader *r) {
    if (!r->is_binary) sbip_scan_integer(&r->in, INT);
    const uint32_t dimension = dimension_of_type(r, sbip_scan_integer(&r->in, INT));
    const size_t count = r->is_binary ? sbip_scan_count(&r->in, INT) : 1, tags = sbip_scan_count(&r->in, INT);
    for (size_t i = 0; i < count && is_sound(r); i++) {
        if (r->is_binary) sbip_scan_integer(&r->in, INT);
        const int64_t physical = tags ? llabs(sbip_scan_integer(&r->in, INT)) : 0;
        for (size_t t = 1; t < tags && is_sound(r); t++) sbip_scan_integer(&r->in, INT);
        const uint32_t group = physical ? find_group(r, (key){dimension, physical}, NULL) : SBIP_NO_GROUP;
        read_simplex(r, dimension, 1, &group);
    }
    return count;
}

static void read_elements(reader *r) {
    size_t total, listed = 0, blocks = read_heading(r, &total);
    while (is_sound(r) && (r->is_old ? listed < total : blocks-- > 0))
        listed += r->is_old ? read_old_elements(r) : read_element_block(r);
    if (listed != total) sbip_scan_fail(&r->in, "%zu elements are announced, and %zu listed", total, listed);
}

/* ---- Sections ---- */

static void read_format(reader *r) {
    const char *version = sbip_scan_word(&r->in);
    double number = 0;
    r->is_old = sbip_parse_number(version, '.', &number) && number >= 2 && number < 3;
    if (!r->is_old && number != 4.1)
        sbip_scan_fail(&r->in, "the format is %.20s; save the mesh in format 4.1 or 2.2",
                       *version ? version : "missing");
    r->is_binary = sbip_scan_integer(&r->in, INT) != 0;
    const int64_t width = sbip_scan_integer(&r->in, INT);
    if (!r->is_binary) return;
    size_t length;
    sbip_scan_line(&r->in, &length);
    r->in.is_binary = true;
    if (width != SIZE || sbip_scan_integer(&r->in, INT) != 1)
        sbip_scan_fail(
            &r->in,
            "the bytes come from another kind of machine, or were changed in transit; save the mesh as text");
}

static void refuse_partitions(reader *r) { sbip_scan_fail(&r->in, "the mesh is partitioned; save it whole"); }

static void read_section(reader *r, const char *name) {
    static const struct {
        const char *name;
        void (*read)(reader *r);
    } sections[] = {{"MeshFormat", read_format}, {"PhysicalNames", read_names},
                    {"Entities", read_entities}, {"Nodes", read_nodes},
                    {"Elements", read_elements}, {"PartitionedEntities", refuse_partitions}};
    const char *end = sbip_print(r->arena, "$End%s", name);
    if (!is_sound(r)) return;
    sbip_file *file = &r->in.file;
    size_t length, known = 0;
    r->in.section = end + strlen("$End");
    while (known < SBIP_COUNT(sections) && strcmp(r->in.section, sections[known].name) != 0) known++;
    sbip_scan_line(&r->in, &length);
    if (known < SBIP_COUNT(sections)) sections[known].read(r);
    for (; known == SBIP_COUNT(sections) && file->next < file->end &&
           strncmp(file->next, end, strlen(end)) != 0;
         file->next++)
        file->line += *file->next == '\n';
    r->in.is_binary = false;
    const char *word = sbip_scan_word(&r->in);
    if (strcmp(word, end) != 0)
        sbip_scan_fail(&r->in, *word ? "expected %s, not '%.40s'" : "the file ends before %s%s", end, word);
    r->in.section = NULL;
}

sbip_status sbip_gmsh_parse(sbip_file file, sbip_arena *arena, sbip_gmsh *mesh, sbip_error *err) {
    *mesh = (sbip_gmsh){0};
    reader r = {.in = {.file = file, .err = err}, .arena = arena, .mesh = mesh};
    SBIP_RESERVE(arena, mesh->simplices, 1);
    for (bool has_format = false; is_sound(&r);) {
        const char *word = sbip_scan_word(&r.in);
        has_format |= strcmp(word, "$MeshFormat") == 0;
        if (!has_format && strcmp(word, "$Comments") != 0)
            sbip_scan_fail(&r.in, "this is no Gmsh mesh, which starts with $MeshFormat; gmsh -2 or gmsh -3 "
                                  "makes one from a .geo file");
        if (!*word) break;
        if (*word == '$')
            read_section(&r, word + 1);
        else
            sbip_scan_fail(&r.in, "expected the start of a section, not '%.40s'", word);
    }
    return r.in.status;
}
