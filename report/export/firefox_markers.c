#include "report/export/firefox_markers.h"

#include "common/text.h"

enum { PHASE_INTERVAL = 1, CATEGORY = 0 };

static const char *const names[] = {[WAIT_BLOCKED] = "Blocked", [WAIT_RUNNABLE] = "Runnable"};

static const char schema[] =
    "[{\"name\":\"Wait\",\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
    "\"chartLabel\":\"{marker.data.reason}\",\"tableLabel\":\"{marker.data.story}\",\"data\":["
    "{\"key\":\"reason\",\"label\":\"Waited\",\"format\":\"string\",\"searchable\":true},"
    "{\"key\":\"story\",\"label\":\"What happened\",\"format\":\"string\",\"searchable\":true},"
    "{\"key\":\"behind\",\"label\":\"Behind that\",\"format\":\"string\"}]}]";

void markers_write_schema(struct json *json)
{
    json_literal(json, "markerSchema", text_of(schema));
}

void markers_write_names(struct json *json)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_string(json, NULL, names[i]);
}

static void write_data(struct json *json, struct storyteller *teller, const struct marker *marker)
{
    json_begin_object(json, NULL);
    json_string(json, "type", "Wait");
    json_string(json, "reason", schedule_reason(teller->schedule, marker->wait).phrase);
    json_string(json, "story", story_of_wait(teller, marker->wait));
    if (marker->wait->cause.longest)
        json_string(json, "behind",
                    story_of_cause(teller, marker->wait->waker, marker->wait->cause));
    if (marker->stack != NO_ID) {
        json_begin_object(json, "cause");
        json_unsigned(json, "stack", marker->stack);
        json_end_object(json);
    }
    json_end_object(json);
}

void markers_write_table(struct json *json, struct storyteller *teller, const marker_list *markers,
                         size_t first_name, uint64_t zero)
{
    enum { NAME, START, END, PHASE, CATEGORIES, COLUMNS };
    static const char *const keys[COLUMNS] = {"name", "startTime", "endTime", "phase", "category"};

    json_begin_object(json, "markers");
    json_begin_array(json, "data");
    vec_for_each (const struct marker, marker, markers)
        write_data(json, teller, marker);
    json_end_array(json);

    for (size_t column = 0; column < COLUMNS; column++) {
        json_begin_array(json, keys[column]);
        vec_for_each (const struct marker, marker, markers) {
            const struct wait *wait = marker->wait;
            uint64_t row[COLUMNS] = {first_name + wait->state, wait->start - zero,
                                     wait_end(wait) - zero, PHASE_INTERVAL, CATEGORY};
            (column == START || column == END ? json_millionths : json_unsigned)(json, NULL,
                                                                                 row[column]);
        }
        json_end_array(json);
    }
    json_unsigned(json, "length", markers->count);
    json_end_object(json);
}
