#include "server/queue/lane.h"

#include <poll.h>
#include <semaphore.h>

#include "gpu/clock.h"
#include "server/base/metrics.h"

/* After a shorter wait than this, asking whether the client has left costs more than it saves. */
static const double PATIENCE_SECONDS = 0.05;
static const double LOAD_SECONDS_A_BYTE = 1e-9;

typedef struct {
    GList link;
    GpuStream *stream;
    bool used;
} Worker;

/* A caller's place in line, on its own stack. */
typedef struct {
    GList link;
    Job *job;
    const Picture *pictures;
    int client_socket;
    double cost, arrival;
    sem_t woken;
    Worker *worker; /* set if it is woken to run a batch, rather than because its job is done */
} Ticket;

void lane_add_worker(Lane *lane, GpuStream *stream) {
    Worker *worker = g_new(Worker, 1);
    *worker = (Worker){.link.data = worker, .stream = stream};
    g_queue_push_head_link(&lane->idle, &worker->link);
}

void lane_close(Lane *lane) {
    for (const GList *link; (link = g_queue_pop_head_link(&lane->idle));) {
        Worker *worker = link->data;
        gpu_stream_close(worker->stream);
        g_free(worker);
    }
}

/* Returns a worker, or NULL if another caller has run the job. */
static Worker *await_worker(Lane *lane, Ticket *ticket) {
    g_mutex_lock(&lane->lock);
    const GList *idle = g_queue_pop_head_link(&lane->idle);
    if (!idle)
        g_queue_push_tail_link(&lane->waiting, &ticket->link);
    g_mutex_unlock(&lane->lock);
    if (idle)
        return idle->data;
    while (sem_wait(&ticket->woken) != 0)
        continue;
    return ticket->worker;
}

static void pass_on(Lane *lane, Worker *worker) {
    g_mutex_lock(&lane->lock);
    const GList *next = g_queue_pop_head_link(&lane->waiting);
    if (!next)
        g_queue_push_head_link(&lane->idle, &worker->link);
    g_mutex_unlock(&lane->lock);
    if (next) {
        Ticket *ticket = next->data;
        ticket->worker = worker;
        sem_post(&ticket->woken);
    }
}

/* Takes the tickets that may share a batch with tickets[0], and returns how many there are with it. */
static int gather(Lane *lane, Ticket **tickets) {
    const Job *first = tickets[0]->job;
    double cost = tickets[0]->cost;
    int count = 1;
    g_mutex_lock(&lane->lock);
    for (GList *link = lane->waiting.head, *next; link && count < MOST_BATCH_JOBS; link = next) {
        next = link->next;
        Ticket *ticket = link->data;
        if (ticket->job->kind != first->kind || ticket->job->group != first->group)
            continue;
        cost += ticket->cost;
        if (cost > lane->most_batch_cost)
            break;
        g_queue_unlink(&lane->waiting, link);
        tickets[count++] = ticket;
    }
    g_mutex_unlock(&lane->lock);
    return count;
}

static bool is_abandoned(const Ticket *ticket, double now) {
    return now - ticket->arrival > PATIENCE_SECONDS &&
           poll(&(struct pollfd){ticket->client_socket, POLLRDHUP}, 1, 0) > 0;
}

static void lead_batch(Lane *lane, Worker *worker, Ticket *leader) {
    Ticket *tickets[MOST_BATCH_JOBS];
    tickets[0] = leader;
    const int count = gather(lane, tickets);
    const double start = clock_seconds();
    Batch batch;
    batch.count = 0;
    for (int i = 0; i < count; i++) {
        metrics_stage(STAGE_QUEUE, start - tickets[i]->arrival);
        if (is_abandoned(tickets[i], start)) {
            problem_set(&tickets[i]->job->problem, STATUS_BUSY, "client_left",
                        "The client closed its connection.");
            continue;
        }
        batch.jobs[batch.count] = tickets[i]->job;
        batch.pictures[batch.count++] = tickets[i]->pictures;
    }
    batch_run(worker->stream, &batch, lane->make_room);
    const double seconds = clock_seconds() - start;
    worker->used = true;
    pass_on(lane, worker);
    for (int i = 0; i < count; i++) {
        metrics_stage(STAGE_COMPUTE, seconds);
        if (i > 0)
            sem_post(&tickets[i]->woken);
    }
}

void lane_run(Lane *lane, Job *job, const Picture *pictures, int client_socket) {
    Ticket ticket = {{.data = &ticket}, job, pictures, client_socket, job->cost, clock_seconds()};
    for (int i = 0; i < job->image_count; i++)
        ticket.cost += LOAD_SECONDS_A_BYTE * (double)image_bytes(pictures[i].image);
    sem_init(&ticket.woken, 0, 0);
    Worker *worker = await_worker(lane, &ticket);
    if (worker)
        lead_batch(lane, worker, &ticket);
    sem_destroy(&ticket.woken);
}

size_t lane_depth(Lane *lane) {
    g_mutex_lock(&lane->lock);
    const size_t depth = lane->waiting.length;
    g_mutex_unlock(&lane->lock);
    return depth;
}

void lane_trim(Lane *lane, bool all) {
    g_mutex_lock(&lane->lock);
    for (const GList *link = lane->idle.head; link; link = link->next) {
        Worker *worker = link->data;
        if (all || !worker->used)
            gpu_trim(worker->stream);
        worker->used = false;
    }
    g_mutex_unlock(&lane->lock);
}
