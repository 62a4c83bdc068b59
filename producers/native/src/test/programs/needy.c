/* With TOOL, a tool that needs a symbol of the program that it is preloaded into; else that program. */
#ifdef TOOL
extern int of_the_program;
int *needed = &of_the_program;
#else
int of_the_program;

int main(void)
{
    return 0;
}
#endif
