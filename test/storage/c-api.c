// RUN: printf 'a,b\n1,2\n3,4\n' >%t.csv
// RUN: %hetcc -std=c99 -Wall -Wextra -Werror --offload-arch=cpu %s -o %t && %t %t.csv
// RUN: %het catalog --select 'read_csv(char, matrix<float>)' | FileCheck %s
// CHECK: readInto
#include "../conformance/Inputs/check.h"

#include <het/storage.h>

static void count_commas(size_t i, const char *text, int *commas) {
  if (text[i] == ',')
    het_atomic_add(commas, 1);
}

static het_status launch(void *commas, het_device *device,
                         const het_chunk *chunk, het_event **event) {
  return het_launch(device, chunk->bytes, event, count_commas, chunk->data,
                    commas);
}

int main(int count, char **words) {
  het_device *device;
  het_descriptor file;
  het_request *reading;
  het_table table;
  uint64_t rows;
  int *commas;
  CHECK(count == 2 && !het_device_open(NULL, &device));
  CHECK(!het_device_alloc(device, 1, sizeof *commas, (void **)&commas));
  CHECK(!het_storage_open(device, words[1], HET_OPEN_READ, &file));
  CHECK(!het_read_csv(file, HET_I16, NULL, &table, &reading));
  CHECK(!het_storage_scan(file, (het_framing){0, '\n'}, launch, commas, NULL) &&
        *commas == 3);
  CHECK(!het_storage_close(file, 0));
  CHECK(!het_request_wait(reading, &rows) && rows == 2);
  CHECK(table.columns == 2 && ((int16_t *)table.data)[3] == 4 &&
        !strcmp(table.names[1], "b"));
  het_request_release(reading);
  het_table_free(&table);
  CHECK(het_read_csv(file, HET_I16, NULL, &table, NULL) == HET_ERROR_INVALID);
  CHECK(het_storage_close(file, 0) == HET_ERROR_INVALID);
  het_device_close(device);
}
