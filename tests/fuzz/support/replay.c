/* Runs a target on each line of the files that it is given, without libFuzzer. */
#include "fuzz.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void run_line(const char *line)
{
    KF_AUTO(kf_buf_clear) kf_buf input = { 0 };
    for (const char *at = line; *at != '\n' && *at != '\0'; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            kf_buf_add_byte(&input, (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16));
            at += 2;
        } else {
            kf_buf_add_byte(&input, *at);
        }
    }
    uint8_t *exact = memcpy(kf_alloc(input.len), kf_buf_str(&input), input.len);
    LLVMFuzzerTestOneInput(exact, input.len);
    kf_free(exact);
}

int main(int count, char **arguments)
{
    size_t inputs = 0;
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(arguments[i], "re");
        REQUIRE(file != NULL);
        char *line = NULL;
        size_t room = 0;
        for (size_t number = 1; getline(&line, &room, file) >= 0; number++, inputs++) {
            fprintf(stderr, "%s:%zu\n", arguments[i], number); /* The last one names a failure. */
            run_line(line);
        }
        free(line);
        fclose(file);
    }
    REQUIRE(inputs > 0);
    return 0;
}
