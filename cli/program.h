/* The command as a whole. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

/* Takes the arguments of main(), and returns the exit status. */
int run_program(int argc, char **argv);

#endif
