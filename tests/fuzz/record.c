#include "record/record.h"
#include "fuzz.h"

/* Whatever was read of a record is written as a whole one, and reads back with nothing lost. */
static void fuzz(const char *text, size_t size)
{
    struct fault_record record = record_parse(text, size);
    const char *written = record_text(&record);
    struct fault_record again = record_parse(written, strlen(written));

    require(record.faults.count <= MAX_RECORD_ENTRIES && !again.problem);
    require(again.faults.count == record.faults.count &&
            again.repairs.count == record.repairs.count);
}
