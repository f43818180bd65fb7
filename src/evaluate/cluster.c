/* One thread, the clerk, does all the messaging. It and the callers' threads meet under one lock. */
#include "evaluate/cluster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/arena.h"
#include "core/parallel.h"
#include "evaluate/messages.h"

/* Nanoseconds of solving that are worth a message. */
#define PIECE_COST 2e6
#define LARGEST_PIECE 1e6 /* values */

typedef struct order {
    struct order *next;
    sbip_cluster *cluster;
    const sbip_contract *contract;
    size_t count, piece, taken, abroad; /* points, but for the last: pieces on other ranks */
    const double *y;
    double *f;
    size_t failed; /* the first point of the lowest piece that has; otherwise `count` */
    sbip_status status;
    sbip_error cause;
} order;

/* One thread of another rank. Its number is its work's ticket. */
typedef struct {
    size_t rank, first, count;
    order *order; /* NULL while it is free */
} seat;

typedef struct {
    sbip_message *header;
    const char *text;
    size_t size;
    bool *is_known; /* by rank */
} blueprint;

struct sbip_cluster {
    sbip_arena arena;
    sbip_post post;
    pthread_t clerk;
    pthread_mutex_t lock;
    pthread_cond_t news, returned; /* for the clerk, and for the callers */
    bool is_closing;
    size_t greeted, seat_count, model_count;
    seat *seats;
    blueprint *models;
    order *orders;
};

static bool take_piece(order *o, size_t *first, size_t *count) {
    *first = o->taken;
    *count = o->failed < o->count ? 0 : sbip_min(o->piece, o->count - o->taken);
    o->taken += *count;
    return *count > 0;
}

static void record(order *o, size_t first, sbip_status status, const char *cause) {
    if (status == SBIP_OK || first >= o->failed) return;
    o->failed = first;
    o->status = sbip_fail(&o->cause, status, "%s", cause);
}

/* ---- The clerk ---- */

static sbip_status send_piece(sbip_cluster *c, size_t ticket, sbip_error *err) {
    const seat *s = &c->seats[ticket];
    const sbip_contract *contract = s->order->contract;
    const blueprint *model = &c->models[contract->model];
    const size_t d = contract->local->dimension;
    SBIP_TRY(contract->before(contract->local->user, s->count, err));
    if (!model->is_known[s->rank])
        model->is_known[s->rank] =
            sbip_message_send(&c->post, s->rank, *model->header, model->text, model->size);
    const sbip_message header = {
        .kind = SBIP_WORK, .model = contract->model, .ticket = ticket, .count = s->count};
    if (model->is_known[s->rank] && sbip_message_send(&c->post, s->rank, header, s->order->y + s->first * d,
                                                      s->count * d * sizeof(double)))
        return SBIP_OK;
    return sbip_fail(err, SBIP_FAILED, "no memory for a message to rank %zu", s->rank);
}

static bool hand_out(sbip_cluster *c) {
    bool any = false;
    order *o = c->orders;
    for (seat *s = c->seats; o && s < c->seats + c->seat_count; s++) {
        while (o && !s->order && !take_piece(o, &s->first, &s->count)) o = o->next;
        if (!o || s->order) continue;
        sbip_error cause = {""};
        s->order = o;
        const sbip_status status = send_piece(c, (size_t)(s - c->seats), &cause);
        record(o, s->first, status, cause.message);
        o->abroad += status == SBIP_OK;
        if (status != SBIP_OK) s->order = NULL;
        any = true;
    }
    return any;
}

static void take_back(sbip_cluster *c, const sbip_message *message) {
    const seat s = c->seats[message->ticket];
    const sbip_shared_function *local = s.order->contract->local;
    double *rows = s.order->f + s.first * local->outputs;
    sbip_error cause = {""};
    sbip_status status = message->status;
    if (status == SBIP_OK) {
        memcpy(rows, message->body, s.count * local->outputs * sizeof *rows);
        status = s.order->contract->after(local->user, s.count, s.order->y + s.first * local->dimension, rows,
                                          &cause);
    }
    record(s.order, s.first, status,
           message->status == SBIP_OK ? cause.message : (const char *)message->body);
    c->seats[message->ticket].order = NULL;
    if (--s.order->abroad == 0) pthread_cond_broadcast(&c->returned);
}

/* A rank whose seats find no memory gets no work. */
static void greet(sbip_cluster *c, size_t rank, size_t threads) {
    c->greeted++;
    seat *seats = sbip_reserve(&c->arena, c->seats, c->seat_count + threads, sizeof *seats);
    if (sbip_arena_check(&c->arena, "the ranks", NULL) != SBIP_OK) return;
    c->seats = seats;
    while (threads-- > 0) seats[c->seat_count++] = (seat){.rank = rank};
}

static void *keep_books(void *context) {
    sbip_cluster *c = context;
    pthread_mutex_lock(&c->lock);
    for (double idle = 0; !c->is_closing || c->greeted + 1 < c->post.ranks;) {
        size_t rank, size;
        void *bytes;
        bool is_busy = hand_out(c);
        for (; c->post.receive(c->post.user, &rank, &bytes, &size); is_busy = true) {
            const sbip_message *message = bytes;
            if (message->kind == SBIP_HELLO) greet(c, rank, message->count);
            if (message->kind == SBIP_DONE) take_back(c, message);
            free(bytes);
        }
        if (is_busy)
            idle = 0;
        else
            sbip_doze(&c->news, &c->lock, &idle);
    }
    pthread_mutex_unlock(&c->lock);
    return NULL;
}

sbip_status sbip_cluster_new(const sbip_post *post, sbip_cluster **cluster, sbip_error *err) {
    sbip_arena arena = {0};
    sbip_cluster *c = *cluster = sbip_take(&arena, 1, sizeof *c);
    SBIP_TRY(sbip_arena_check(&arena, "the ranks", err));
    *c = (sbip_cluster){.arena = arena,
                        .post = *post,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .news = PTHREAD_COND_INITIALIZER,
                        .returned = PTHREAD_COND_INITIALIZER};
    const int code = pthread_create(&c->clerk, NULL, keep_books, c);
    if (code == 0) return SBIP_OK;
    sbip_arena_free(&c->arena);
    *cluster = NULL;
    return sbip_fail(err, SBIP_FAILED, "cannot start a thread: %s", strerror(code));
}

void sbip_cluster_free(sbip_cluster *cluster) {
    if (!cluster) return;
    pthread_mutex_lock(&cluster->lock);
    cluster->is_closing = true;
    pthread_cond_signal(&cluster->news);
    pthread_mutex_unlock(&cluster->lock);
    pthread_join(cluster->clerk, NULL);
    for (size_t rank = 1; rank < cluster->post.ranks; rank++)
        sbip_message_send(&cluster->post, rank, (sbip_message){.kind = SBIP_DISMISSAL}, NULL, 0);
    sbip_arena_free(&cluster->arena);
}

/* ---- The callers ---- */

sbip_status sbip_cluster_enrol(sbip_cluster *cluster, const sbip_model *model, const sbip_digest *stored,
                               const char *folder, const char *yaml, size_t *number, sbip_error *err) {
    sbip_cluster *c = cluster;
    pthread_mutex_lock(&c->lock);
    *number = c->model_count;
    const blueprint made = {
        sbip_take(&c->arena, 1, sizeof *made.header), sbip_print(&c->arena, "%s%c%s", folder, 0, yaml),
        strlen(folder) + strlen(yaml) + 2, sbip_take(&c->arena, c->post.ranks, sizeof(bool))};
    SBIP_RESERVE(&c->arena, c->models, *number + 1);
    const sbip_status status = sbip_arena_check(&c->arena, "the ranks", err);
    if (status == SBIP_OK) {
        *made.header = (sbip_message){.kind = SBIP_BLUEPRINT,
                                      .model = *number,
                                      .observations = model->observations,
                                      .qois = model->qois,
                                      .is_stored = stored != NULL};
        if (stored) made.header->digest = *stored;
        c->models[c->model_count++] = made;
    }
    pthread_mutex_unlock(&c->lock);
    return status;
}

static sbip_status work_here(void *context, size_t task, sbip_error *err) {
    (void)task, (void)err;
    order *o = context;
    const sbip_shared_function *local = o->contract->local;
    pthread_mutex_lock(&o->cluster->lock);
    for (size_t first, count; take_piece(o, &first, &count);) {
        sbip_error cause = {""};
        pthread_mutex_unlock(&o->cluster->lock);
        const sbip_status status = local->function(local->user, count, o->y + first * local->dimension,
                                                   o->f + first * local->outputs, &cause);
        pthread_mutex_lock(&o->cluster->lock);
        record(o, first, status, cause.message);
    }
    pthread_mutex_unlock(&o->cluster->lock);
    return SBIP_OK;
}

sbip_status sbip_cluster_share(sbip_cluster *cluster, const sbip_contract *contract, size_t count,
                               const double *y, double *f, sbip_error *err) {
    const sbip_shared_function *local = contract->local;
    const double worthwhile = fmin(local->cost > 0 ? PIECE_COST / local->cost : 1,
                                   LARGEST_PIECE / (double)(local->dimension + local->outputs));
    order o = {NULL,
               cluster,
               contract,
               count,
               local->grain * (size_t)ceil(worthwhile / (double)local->grain),
               .y = y,
               .f = f,
               .failed = count};
    if (count <= o.piece) return sbip_share_batch((void *)local, count, y, f, err);
    pthread_mutex_lock(&cluster->lock);
    o.next = cluster->orders;
    cluster->orders = &o;
    pthread_cond_signal(&cluster->news);
    pthread_mutex_unlock(&cluster->lock);
    sbip_parallel_with_help(local->threads, local->threads, work_here, &o, NULL);
    pthread_mutex_lock(&cluster->lock);
    while (o.abroad) pthread_cond_wait(&cluster->returned, &cluster->lock);
    order **link = &cluster->orders;
    while (*link != &o) link = &(*link)->next;
    *link = o.next;
    pthread_mutex_unlock(&cluster->lock);
    return o.status == SBIP_OK ? SBIP_OK : sbip_fail(err, o.status, "%s", o.cause.message);
}
