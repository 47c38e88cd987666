/* Criterion runs each test by executing its own program again. Under qemu-user that works only
 * where root has registered qemu with the kernel, so this execve names qemu itself. */
#include <unistd.h>

int execve(const char *path, char *const argv[], char *const envp[]) {
    (void)argv; /* Criterion tells its workers everything through the environment */
    char *const emulated[] = {"qemu-aarch64", (char *)path, NULL};
    return execvpe(emulated[0], emulated, envp);
}
