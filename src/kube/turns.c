#include "turns.h"

/* A store whose server does not answer gets one call at a time from a namespace. */
enum { FAILING_STORE_LIMIT = 2 };

/* A running key's first claims are on its namespace and its pool. An urgent one also counts against
 * the pool for changes, so that the two together leave a worker to routine work. */
static size_t lasting_claims(const kf_turn *turn)
{
    return turn->priority == KF_URGENT ? 3 : 2;
}

/* The places that one namespace has in a gate. */
typedef struct holding {
    const kf_gate *namespace;
    size_t places;
    struct holding *next;
} holding;

/* Something that only so many running keys may use: a store, server, namespace or share of the
 * pool. */
struct kf_gate {
    const char *name; /* The map's. */
    size_t references, running, limit;
    holding *holdings;
    uint64_t claimed_in; /* The round. */
    /* A store. */
    kf_gate *server;
    bool failing;
    /* A namespace. */
    TAILQ_HEAD(, kf_lane) lanes[KF_PRIORITY_COUNT]; /* Those with waiting keys. */
    TAILQ_ENTRY(kf_gate) links[KF_PRIORITY_COUNT];
};

/* The keys of one route. They need the same gates, so only the first is ever looked at. */
struct kf_lane {
    const char *name; /* The map's. */
    size_t references;
    TAILQ_HEAD(, kf_turn) turns[KF_PRIORITY_COUNT];
    TAILQ_ENTRY(kf_lane) links[KF_PRIORITY_COUNT];
    kf_gate *namespace;
    bool is_check;
    size_t store_count;
    kf_gate *stores[];
};

static char *gate_name(const char *kind, kf_span name)
{
    return kf_format("%s %.*s", kind, KF_SPAN_ARGS(name));
}

static kf_gate *hold_gate(kf_turns *turns, const char *kind, kf_span name, size_t limit)
{
    KF_AUTO(kf_str_free) char *key = gate_name(kind, name);
    kf_gate *gate = kf_map_get(&turns->gates, key);
    if (gate == NULL) {
        gate = kf_alloc(sizeof *gate);
        gate->name = kf_map_put(&turns->gates, key, gate);
        gate->limit = KF_MAX(limit, 1);
        for (size_t i = 0; i < KF_PRIORITY_COUNT; i++) {
            TAILQ_INIT(&gate->lanes[i]);
        }
    }
    gate->references++;
    return gate;
}

static void release_gate(kf_turns *turns, kf_gate *gate)
{
    if (gate != NULL && --gate->references == 0) {
        release_gate(turns, gate->server);
        kf_map_remove(&turns->gates, gate->name);
        kf_free(gate);
    }
}

static kf_lane *hold_lane(kf_turns *turns, const kf_key_route *route)
{
    KF_AUTO(kf_str_free)
    char *key = kf_format("%d%s\n%s", route->is_check, route->namespace, route->stores);
    kf_lane *lane = kf_map_get(&turns->lanes, key);
    if (lane == NULL) {
        size_t count = 0;
        kf_span store = { 0 };
        for (kf_span rest = kf_span_of(route->stores); kf_span_split(&rest, '\n', &store);) {
            count++;
        }
        lane = kf_alloc(sizeof *lane + count * sizeof lane->stores[0]);
        lane->name = kf_map_put(&turns->lanes, key, lane);
        lane->is_check = route->is_check;
        lane->namespace =
            hold_gate(turns, "namespace", kf_span_of(route->namespace), turns->workers / 2);
        for (kf_span rest = kf_span_of(route->stores); kf_span_split(&rest, '\n', &store);) {
            lane->stores[lane->store_count++] =
                hold_gate(turns, "store", store, turns->workers / 4);
        }
        for (size_t i = 0; i < KF_PRIORITY_COUNT; i++) {
            TAILQ_INIT(&lane->turns[i]);
        }
    }
    lane->references++;
    return lane;
}

static void release_lane(kf_turns *turns, kf_lane *lane)
{
    if (lane != NULL && --lane->references == 0) {
        release_gate(turns, lane->namespace);
        for (size_t i = 0; i < lane->store_count; i++) {
            release_gate(turns, lane->stores[i]);
        }
        kf_map_remove(&turns->lanes, lane->name);
        kf_free(lane);
    }
}

void kf_turns_init(kf_turns *turns, size_t workers)
{
    *turns = (kf_turns){ .workers = workers };
    for (size_t i = 0; i < KF_PRIORITY_COUNT; i++) {
        TAILQ_INIT(&turns->namespaces[i]);
    }
    turns->pools[KF_URGENT] = hold_gate(turns, "pool", KF_SPAN("urgent"), workers / 2);
    turns->pools[KF_CHANGED] = hold_gate(turns, "pool", KF_SPAN("changed"), workers - 1);
    turns->pools[KF_ROUTINE] = hold_gate(turns, "pool", KF_SPAN("routine"), workers / 2);
    turns->probes = hold_gate(turns, "pool", KF_SPAN("probes"), workers / 4);
}

void kf_turns_clear(kf_turns *turns)
{
    kf_map_clear(&turns->gates, kf_free);
}

static void stop_waiting(kf_turns *turns, kf_turn *turn)
{
    if (!turn->waiting) {
        return;
    }
    kf_priority priority = turn->priority;
    kf_lane *lane = turn->lane;
    TAILQ_REMOVE(&lane->turns[priority], turn, link);
    if (TAILQ_EMPTY(&lane->turns[priority])) {
        TAILQ_REMOVE(&lane->namespace->lanes[priority], lane, links[priority]);
        if (TAILQ_EMPTY(&lane->namespace->lanes[priority])) {
            TAILQ_REMOVE(&turns->namespaces[priority], lane->namespace, links[priority]);
        }
    }
    turn->waiting = false;
    turns->waiting--;
}

void kf_turns_wait(kf_turns *turns, kf_turn *turn, kf_priority priority)
{
    if (turn->waiting && turn->priority <= priority) {
        return;
    }
    stop_waiting(turns, turn);
    kf_lane *lane = turn->lane;
    if (TAILQ_EMPTY(&lane->turns[priority])) {
        if (TAILQ_EMPTY(&lane->namespace->lanes[priority])) {
            TAILQ_INSERT_TAIL(&turns->namespaces[priority], lane->namespace, links[priority]);
        }
        TAILQ_INSERT_TAIL(&lane->namespace->lanes[priority], lane, links[priority]);
    }
    TAILQ_INSERT_TAIL(&lane->turns[priority], turn, link);
    turn->waiting = true;
    turn->priority = priority;
    turns->waiting++;
}

void kf_turns_route(kf_turns *turns, kf_turn *turn, const kf_key_route *route)
{
    kf_lane *old = turn->lane;
    kf_lane *lane = route ? hold_lane(turns, route) : NULL;
    if (lane != old) {
        bool was_waiting = turn->waiting;
        stop_waiting(turns, turn);
        turn->lane = lane;
        if (was_waiting && lane != NULL) {
            kf_turns_wait(turns, turn, turn->priority);
        }
    }
    release_lane(turns, old);
}

/* A namespace gets half of the places, so that whatever it does with them others find room. One
 * that has come to hold more, by a change of focus, counts for no more against the others. Routine
 * work leaves the last place of each to an object that changes. */
static bool has_room_within(size_t limit, const kf_gate *gate, const kf_gate *namespace,
                            kf_priority priority)
{
    size_t half = (limit + 1) / 2;
    size_t all = 0;
    size_t own = 0;
    for (const holding *each = gate->holdings; each != NULL; each = each->next) {
        all += KF_MIN(each->places, half);
        own += each->namespace == namespace ? each->places : 0;
    }
    size_t spare = priority == KF_ROUTINE && half > 1;
    return own + spare < half && all + spare < limit;
}

static bool has_room(const kf_gate *gate, const kf_gate *namespace, kf_priority priority)
{
    return gate == NULL || has_room_within(gate->limit, gate, namespace, priority);
}

static bool may_start(const kf_turns *turns, const kf_lane *lane, kf_priority priority)
{
    const kf_gate *namespace = lane->namespace;
    for (size_t i = 0; i < lane->store_count; i++) {
        const kf_gate *store = lane->stores[i];
        size_t limit = store->failing ? KF_MIN(store->limit, FAILING_STORE_LIMIT) : store->limit;
        if (!(lane->is_check || has_room_within(limit, store, namespace, priority)) ||
            !has_room(store->server, namespace, priority) ||
            (store->failing && !has_room(turns->probes, namespace, priority))) {
            return false;
        }
    }
    return true;
}

static bool is_full(const kf_gate *gate)
{
    return gate->running >= gate->limit;
}

static bool may_take_a_worker(const kf_turns *turns, const kf_gate *namespace, kf_priority priority)
{
    /* Routine work has half the pool, and a namespace half of that. */
    size_t limit = priority == KF_ROUTINE ? KF_MAX(namespace->limit / 2, 1) : namespace->limit;
    return namespace->running < limit &&
           (priority != KF_URGENT || has_room(turns->pools[KF_URGENT], namespace, priority));
}

static kf_lane *find_lane(const kf_turns *turns, kf_priority priority)
{
    if (is_full(turns->pools[priority]) ||
        (priority == KF_URGENT && is_full(turns->pools[KF_CHANGED]))) {
        return NULL;
    }
    for (kf_gate *namespace = TAILQ_FIRST(&turns->namespaces[priority]); namespace != NULL;
         namespace = TAILQ_NEXT(namespace, links[priority])) {
        kf_lane *lane = may_take_a_worker(turns, namespace, priority)
                            ? TAILQ_FIRST(&namespace->lanes[priority])
                            : NULL;
        for (; lane != NULL; lane = TAILQ_NEXT(lane, links[priority])) {
            if (may_start(turns, lane, priority)) {
                return lane;
            }
        }
    }
    return NULL;
}

/* The link to the namespace's holding, or else the list's end. */
static holding **find_holding(kf_gate *gate, const kf_gate *namespace)
{
    holding **link = &gate->holdings;
    while (*link != NULL && (*link)->namespace != namespace) {
        link = &(*link)->next;
    }
    return link;
}

/* Once in a round, however many of the key's stores lead to the gate. */
static void claim(const kf_turns *turns, kf_turn *turn, kf_gate *gate)
{
    if (gate == NULL || gate->claimed_in == turns->rounds) {
        return;
    }
    gate->claimed_in = turns->rounds;
    gate->references++;
    gate->running++;
    turn->claims[turn->claim_count++] = gate;
    holding **link = find_holding(gate, turn->claims[0]);
    if (*link == NULL) {
        *link = kf_alloc(sizeof **link);
        (*link)->namespace = turn->claims[0];
    }
    (*link)->places++;
}

static void claim_store(const kf_turns *turns, kf_turn *turn, kf_gate *store, bool is_check)
{
    claim(turns, turn, is_check ? NULL : store);
    claim(turns, turn, store->server);
    claim(turns, turn, store->failing ? turns->probes : NULL);
}

kf_turn *kf_turns_start(kf_turns *turns)
{
    bool routine_waits = turns->pools[KF_ROUTINE]->running == 0;
    const kf_priority order[] = { KF_URGENT, routine_waits ? KF_ROUTINE : KF_CHANGED,
                                  routine_waits ? KF_CHANGED : KF_ROUTINE };
    kf_priority priority = KF_URGENT;
    kf_lane *lane = NULL;
    for (size_t i = 0; i < KF_COUNT(order) && lane == NULL; i++) {
        priority = order[i];
        lane = find_lane(turns, priority);
    }
    if (lane == NULL) {
        return NULL;
    }
    TAILQ_REMOVE(&turns->namespaces[priority], lane->namespace, links[priority]);
    TAILQ_INSERT_TAIL(&turns->namespaces[priority], lane->namespace, links[priority]);
    TAILQ_REMOVE(&lane->namespace->lanes[priority], lane, links[priority]);
    TAILQ_INSERT_TAIL(&lane->namespace->lanes[priority], lane, links[priority]);
    kf_turn *turn = TAILQ_FIRST(&lane->turns[priority]);
    stop_waiting(turns, turn);

    turn->claims =
        kf_alloc_array(lasting_claims(turn) + 2 * lane->store_count + 4, sizeof turn->claims[0]);
    turns->rounds++;
    claim(turns, turn, lane->namespace);
    claim(turns, turn, turns->pools[priority]);
    claim(turns, turn, priority == KF_URGENT ? turns->pools[KF_CHANGED] : NULL);
    for (size_t i = 0; i < lane->store_count; i++) {
        claim_store(turns, turn, lane->stores[i], lane->is_check);
    }
    return turn;
}

static void release_claims(kf_turns *turns, kf_turn *turn, size_t kept)
{
    while (turn->claim_count > kept) {
        kf_gate *gate = turn->claims[--turn->claim_count];
        holding **link = find_holding(gate, turn->claims[0]);
        holding *own = *link;
        KF_ASSUME(own != NULL);
        if (--own->places == 0) {
            *link = own->next;
            kf_free(own);
        }
        gate->running--;
        release_gate(turns, gate);
    }
}

void kf_turns_finish(kf_turns *turns, kf_turn *turn)
{
    release_claims(turns, turn, 0);
    kf_free((void *)turn->claims);
    turn->claims = NULL;
}

const char *kf_turns_namespace(const kf_turn *turn)
{
    return turn->lane->namespace->name;
}

bool kf_turns_any_waiting(const kf_turns *turns, const char *namespace)
{
    KF_AUTO(kf_str_free) char *key = gate_name("namespace", kf_span_of(namespace));
    const kf_gate *gate = kf_map_get(&turns->gates, key);
    bool any = false;
    for (size_t i = 0; gate != NULL && i < KF_PRIORITY_COUNT; i++) {
        any |= !TAILQ_EMPTY(&gate->lanes[i]);
    }
    return any;
}

kf_gate *kf_turns_find_store(const kf_turns *turns, const char *store)
{
    KF_AUTO(kf_str_free) char *key = gate_name("store", kf_span_of(store));
    return kf_map_get(&turns->gates, key);
}

bool kf_turns_needs(const kf_turn *turn, const kf_gate *store)
{
    for (size_t i = 0; i < turn->lane->store_count; i++) {
        if (turn->lane->stores[i] == store) {
            return true;
        }
    }
    return false;
}

void kf_turns_focus(kf_turns *turns, kf_turn *turn, const char *store)
{
    release_claims(turns, turn, lasting_claims(turn));
    turns->rounds++;
    kf_gate *gate = kf_turns_find_store(turns, store);
    if (gate != NULL) {
        claim_store(turns, turn, gate, false);
    }
}

void kf_turns_set_server(kf_turns *turns, const char *store, const char *server)
{
    kf_gate *gate = kf_turns_find_store(turns, store);
    if (gate != NULL) {
        kf_gate *old = gate->server;
        gate->server =
            *server ? hold_gate(turns, "server", kf_span_of(server), turns->workers / 2) : NULL;
        release_gate(turns, old);
    }
}

bool kf_turns_set_failing(kf_turns *turns, const char *store, bool failing)
{
    kf_gate *gate = kf_turns_find_store(turns, store);
    bool was_failing = gate != NULL && gate->failing;
    if (gate != NULL) {
        gate->failing = failing;
    }
    return was_failing;
}
