#include "render/html/flame.h"

#include "analysis/profile_result.h"
#include "common/arena.h"
#include "common/json.h"
#include "render/html/data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TREE_BUDGET_BYTES = 130000, DEEPEST = 64 };

/* Of the run's work and of the step's. Smaller frames are joined, and more until the tree fits. */
#define LEAST_SHARE 2e-5

typedef struct {
    const char *kind, *name; /* both interned */
} flame_frame;

/* An account's frames, outermost first. */
typedef struct {
    work_account *account;
    int64_t device;
    double joules;
    flame_frame *frames;
    size_t count;
} flame_path;

typedef struct {
    const kernel_profile *profile;
    double step_scale;
    double least_joules, least_step_joules;
    json_t *frames;
    size_t bytes;
} flame_tree;

static void add_frame(flame_path *path, const char *kind, const char *name) {
    if (!*name)
        return;
    path->frames = xgrow(path->frames, path->count, sizeof *path->frames);
    path->frames[path->count++] = (flame_frame){intern(kind), intern(name)};
}

static void add_levels(flame_path *path, const char *kind, const char *levels) {
    char *copy = text_format("%s", levels);
    for (char *rest = copy; rest && path->count < DEEPEST;)
        add_frame(path, kind, strsep(&rest, "\n"));
    free(copy);
}

/* The framework's own frames would be most of the height, and tell nothing. */
static void add_calls(flame_path *path, call_stack stack) {
    for (size_t i = stack.count > DEEPEST ? stack.count - DEEPEST : 0; i < stack.count; i++) {
        const stack_frame *frame = &stack.frames[i];
        if (!frame->is_framework)
            add_frame(path, frame->is_library ? "library" : "code", frame_title(frame));
    }
}

static void fill_path(flame_path *path, table_id by) {
    const work_account *account = path->account;
    path->count = 0;
    if (account->is_untraced) {
        add_frame(path, "other", account->kernel_name);
        return;
    }
    if (by == TABLE_LINES)
        add_calls(path, account->site.stack);
    else if (by != TABLE_KERNELS)
        add_levels(path, by == TABLE_RANGES ? "range" : "module",
                   account->tags[table_specs[by].tag]);
    if (by != TABLE_KERNELS && path->count == 0)
        add_frame(path, "other", table_specs[by].untagged);
    if (by != TABLE_RANGES)
        add_frame(path, "phase", account->site.phase);
    add_frame(path, "operator", account->site.operator_name);
    add_frame(path, "kernel", account->kernel_name);
}

/* A path that has ended comes first. */
static int compare_frames(const flame_path *a, const flame_path *b, size_t depth) {
    if (depth >= a->count || depth >= b->count)
        return (depth < a->count) - (depth < b->count);
    const flame_frame *left = &a->frames[depth], *right = &b->frames[depth];
    int order = left->name == right->name ? 0 : strcmp(left->name, right->name);
    return order || left->kind == right->kind ? order : strcmp(left->kind, right->kind);
}

static int compare_paths(const void *a, const void *b) {
    const flame_path *left = a, *right = b;
    int order = 0;
    for (size_t depth = 0; !order && (depth < left->count || depth < right->count); depth++)
        order = compare_frames(left, right, depth);
    return order;
}

/* The estimator knows how errors cancel within a GPU. */
static double error_of(const kernel_profile *profile, const flame_path *paths, size_t count) {
    work_account **accounts = xresize(NULL, count, sizeof(work_account *));
    double error = 0;
    for (size_t device = 0; device < profile->summary->device_count; device++) {
        size_t chosen = 0;
        for (size_t i = 0; i < count; i++)
            if ((size_t)paths[i].device == device)
                accounts[chosen++] = paths[i].account;
        error += chosen ? profile_energy(profile, accounts, chosen).joules_error : 0;
    }
    free(accounts);
    return error;
}

static json_t *number_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

typedef struct {
    double joules, error, step_joules;
} frame_energy;

static void append_frame(flame_tree *tree, size_t depth, flame_frame frame, frame_energy energy) {
    json_t *item = json_pack("[isoooo]", (int)depth, frame.kind, html_name(frame.name),
                             number_or_null(energy.joules), number_or_null(energy.error),
                             number_or_null(tree->step_scale * energy.step_joules));
    tree->bytes += html_data_size(item);
    json_array_append_new(tree->frames, item);
}

static void append_level(flame_tree *tree, const flame_path *paths, size_t count, size_t depth) {
    frame_energy smaller = {.error = NAN};
    size_t smaller_count = 0;
    for (size_t first = 0, end = 0; first < count && tree->bytes <= TREE_BUDGET_BYTES;
         first = end) {
        frame_energy energy = {0};
        for (; end < count && compare_frames(&paths[first], &paths[end], depth) == 0; end++) {
            energy.joules += paths[end].joules;
            energy.step_joules += paths[end].account->step_joules;
        }
        if (depth >= paths[first].count)
            continue;
        if (energy.joules > tree->least_joules || energy.step_joules > tree->least_step_joules) {
            energy.error = error_of(tree->profile, &paths[first], end - first);
            append_frame(tree, depth, paths[first].frames[depth], energy);
            append_level(tree, &paths[first], end - first, depth + 1);
        } else {
            smaller.joules += energy.joules;
            smaller.step_joules += energy.step_joules;
            smaller_count++;
        }
    }
    if (smaller_count > 0)
        append_frame(tree, depth,
                     (flame_frame){"other", intern_own(text_format("(%zu small)", smaller_count))},
                     smaller);
}

static json_t *tree_of(const energy_result *result, const kernel_profile *profile,
                       const flame_path *paths) {
    flame_tree tree = {.profile = profile, .step_scale = profile_step_scale(profile, result)};
    double share = LEAST_SHARE;
    do {
        json_decref(tree.frames);
        tree.frames = json_array();
        tree.bytes = 0;
        tree.least_joules = share * result_row(result, TABLE_WORK)->energy.joules;
        tree.least_step_joules = share * profile->step_joules;
        append_level(&tree, paths, profile->account_count, 0);
        share *= 2;
    } while (tree.bytes > TREE_BUDGET_BYTES && share < 1);
    return tree.frames;
}

static bool is_offered(const energy_result *result, table_id by, const json_t *earlier) {
    const row_table *tables = result->tables;
    if (by == TABLE_KERNELS)
        return json_array_size(earlier) == 0;
    if (by == TABLE_LAYERS && tables[by].count == tables[TABLE_MODULES].count)
        return false;
    FOR_ROWS (row, &tables[by])
        if (*row->tags[table_specs[by].tag] && row->calls > 0)
            return true;
    return false;
}

void html_add_flames(json_t *root, const energy_result *result, const kernel_profile *profile) {
    static const table_id views[] = {TABLE_MODULES, TABLE_LAYERS, TABLE_LINES, TABLE_RANGES,
                                     TABLE_KERNELS};
    const energy_row *work = result_row(result, TABLE_WORK);
    if (!work || !(work->energy.joules > 0))
        return;
    size_t count = profile->account_count;
    flame_path *paths = xalloc(count * sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        paths[i].account = profile->accounts[i];
        paths[i].device = profile_kernel(profile, profile->accounts[i])->device;
        paths[i].joules = fmax(0, profile_energy(profile, &profile->accounts[i], 1).joules);
    }
    json_t *flames = json_set_array(root, "flames");
    for (size_t view = 0; view < COUNT_OF(views); view++) {
        if (!is_offered(result, views[view], flames))
            continue;
        for (size_t i = 0; i < count; i++)
            fill_path(&paths[i], views[view]);
        qsort(paths, count, sizeof *paths, compare_paths);
        json_t *flame = json_append_object(flames);
        json_set_string(flame, "by", table_specs[views[view]].scope);
        json_object_set_new(flame, "frames", tree_of(result, profile, paths));
    }
    for (size_t i = 0; i < count; i++)
        free(paths[i].frames);
    free(paths);
}
