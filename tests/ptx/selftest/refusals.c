/* PTX that the interpreter does not know must end the test, never be passed over. */
#include "load/decode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct example {
    const char *version;
    const char *statement;
    int status;
    const char *words;
} examples[] = {
    {"9.0", "add.s32 %r0, %r1, 1;", EXIT_SUCCESS, ""},
    {"9.9", "add.s32 %r0, %r1, 1;", EXIT_SUCCESS, ""},
    {"9.0", "frob.s32 %r0, %r1;", EXIT_FAILURE, "instruction 'frob.s32' in: frob.s32 %r0, %r1;"},
    {"9.9", "frob.s32 %r0, %r1;", EXIT_SKIP, "written for nvcc 13.0"},
    {"9.0", "add.sat.s32 %r0, %r1, 1;", EXIT_FAILURE, "instruction 'add.sat.s32'"},
    {"9.0", "add.f16 %r0, %r1, %r1;", EXIT_FAILURE, "instruction 'add.f16'"},
    {"9.0", "cvt.rn.f16.f32 %r0, %r1;", EXIT_FAILURE, "instruction 'cvt.rn.f16.f32'"},
    {"9.0", "mov.u32 %r0, %clock;", EXIT_FAILURE, "name '%clock'"},
    {"9.0", "mov.f32 %r0, 1.5;", EXIT_FAILURE, "number '1.5'"},
    {"9.0", "setp.lt.s32 %r0|%r1, 1, 2;", EXIT_FAILURE, "result '%r1'"},
    {"9.0", "bar.sync 1, 64;", EXIT_FAILURE, "part of a block"},
    {"9.0", "bra nowhere;", EXIT_FAILURE, "label 'nowhere'"},
    {"9.0", "call.uni vprintf, ();", EXIT_FAILURE, "call 'vprintf'"},
};

static _Noreturn void decode(const struct example *example)
{
    char text[256];
    snprintf(text, sizeof text, ".version %s\n.entry k()\n{\n.reg .b32 %%r<2>;\n%s\nret;\n}\n",
             example->version, example->statement);
    ptx_decode(ptx_module_new(text), "k");
    _Exit(EXIT_SUCCESS);
}

static bool ends_as_expected(const struct example *example)
{
    FILE *log = tmpfile();
    if (!log)
        return false;
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(log), STDERR_FILENO);
        decode(example);
    }
    int status = -1;
    char message[512] = "";
    bool ended = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) &&
                 pread(fileno(log), message, sizeof message - 1, 0) >= 0;
    fclose(log);
    if (ended && WEXITSTATUS(status) == example->status && strstr(message, example->words))
        return true;
    fprintf(stderr, "%s gave status %#x and: %s\n", example->statement, status, message);
    return false;
}

int main(void)
{
    bool passed = true;
    for (size_t i = 0; i < LENGTH(examples); i++)
        passed &= ends_as_expected(&examples[i]);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
