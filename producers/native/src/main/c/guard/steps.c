#include "steps.h"

#include "common/sys.h"
#include "common/text.h"

enum { WAYS = 4, OVERRUN_WRITES = 8 };

/* The recently used datasets of all files. Forgetting one can only put a commit at a worse moment. */
static struct dataset {
    uint64_t key, last_used;
    uint64_t rows;
    uint32_t grown_in, written_in, unwritten_in; /* steps */
    uint32_t burst, burst_writes;
    bool grew_by_block;
} datasets[8192];

static struct dataset *dataset_of(const struct steps *steps, uint64_t dataset)
{
    static uint64_t uses;
    uint64_t names[] = {steps->file, dataset}, key = hash_bytes(names, sizeof names);
    struct dataset *found = &datasets[key % COUNT(datasets)];
    for (size_t way = 1; way < WAYS && found->key != key; way++) {
        struct dataset *other = &datasets[(key + way) % COUNT(datasets)];
        found = other->key == key || other->last_used < found->last_used ? other : found;
    }
    if (found->key != key)
        *found = (struct dataset){.key = key};
    found->last_used = ++uses;
    return found;
}

void steps_begin(struct steps *steps)
{
    static uint64_t files;
    *steps = (struct steps){.file = ++files, .number = 1};
}

static void begin_step(struct steps *steps, uint32_t last_writes, uint32_t writes_before)
{
    steps->number++;
    steps->writes = steps->grown = steps->unwritten = 0;
    steps->fills_blocks = false;
    steps->earlier_writes[0] = last_writes;
    steps->earlier_writes[1] = writes_before;
}

bool steps_will_change(struct steps *steps, uint64_t dataset, bool grows)
{
    const struct dataset *known = dataset_of(steps, dataset);
    bool is_repeat = grows ? known->grown_in == steps->number : !steps->grown && known->written_in == steps->number;
    bool ends_step = is_repeat && steps->writes > 0;
    if (ends_step)
        begin_step(steps, steps->writes, steps->earlier_writes[0]);
    else if (grows && !steps->grown)
        begin_step(steps, 0, 0); /* What came before the first growth, such as coordinates, is no step. */
    return ends_step;
}

void steps_resized(struct steps *steps, uint64_t dataset, uint64_t rows)
{
    struct dataset *known = dataset_of(steps, dataset);
    bool shrinks = rows < known->rows;
    known->grew_by_block = known->rows && rows != known->rows + 1;
    known->rows = rows;
    steps->grown += known->grown_in != steps->number;
    known->grown_in = steps->number;
    if (!shrinks && known->unwritten_in != steps->number) {
        known->unwritten_in = steps->number;
        steps->unwritten++;
    }
}

void steps_wrote(struct steps *steps, uint64_t dataset)
{
    struct dataset *known = dataset_of(steps, dataset);
    bool fills_one_record = known->grown_in == steps->number && !known->grew_by_block;
    steps->fills_blocks |= known->written_in == steps->number && !fills_one_record;
    steps->unwritten -= known->unwritten_in == steps->number && steps->unwritten > 0;
    steps->writes++;
    known->written_in = steps->number;
    known->unwritten_in = 0;
    known->burst_writes = known->burst == steps->burst ? known->burst_writes + 1 : 1;
    known->burst = steps->burst;
    steps->place = (struct burst_place){steps->place.writes + 1, known->burst_writes, dataset};
    if (steps_state(steps) >= STEP_UNSURE)
        steps->last_step_end = steps->place;
}

void steps_job_flushed(struct steps *steps)
{
    steps->unwritten = 0;
}

uint64_t steps_rows(const struct steps *steps, uint64_t dataset)
{
    return dataset_of(steps, dataset)->rows;
}

enum step_state steps_state(const struct steps *steps)
{
    uint32_t last = steps->earlier_writes[0], before = steps->earlier_writes[1] ? steps->earlier_writes[1] : last;
    if (steps->unwritten)
        return STEP_SHOWS_FILL;
    if (steps->writes == last && last == before && last > 0)
        return STEP_WHOLE;
    return steps->writes < last && steps->writes < before && !steps->fills_blocks ? STEP_PARTIAL : STEP_UNSURE;
}

bool steps_have_overrun(const struct steps *steps)
{
    uint32_t usual = steps->earlier_writes[0] > steps->grown ? steps->earlier_writes[0] : steps->grown;
    return steps->writes > 2 * (uint64_t)usual + OVERRUN_WRITES;
}

void steps_begin_burst(struct steps *steps)
{
    steps->burst++;
    steps->expected_end = steps->last_step_end;
    steps->place = steps->last_step_end = (struct burst_place){0};
}

bool steps_at_expected_burst_end(const struct steps *steps)
{
    const struct burst_place *now = &steps->place, *end = &steps->expected_end;
    /* The first burst has extra writes, which the second test allows for. The first suits a new dataset each time. */
    return end->writes > 0 && (now->writes == end->writes || (now->dataset == end->dataset && now->nth == end->nth));
}
