#include "hook_loader.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"

/* Runs with `library` set to this library's path. In a container, the library is one folder deeper. */
static const char LOAD_HOOK[] =
    "try:\n"
    "    import os, sys\n"
    "    from importlib import util\n"
    "    for folder in 'python', '../python':\n"
    "        file = os.path.join(os.path.dirname(os.fsdecode(library)), folder, 'chunkwatch_hook/__init__.py')\n"
    "        if 'chunkwatch_hook' not in sys.modules and os.path.exists(file):\n"
    "            spec = util.spec_from_file_location('chunkwatch_hook', file)\n"
    "            sys.modules[spec.name] = util.module_from_spec(spec)\n"
    "            spec.loader.exec_module(sys.modules[spec.name])\n"
    "except Exception:\n"
    "    pass\n";

/* These functions are the same in every CPython 3. Any interpreter exports them for its extension modules. */
struct interpreter {
    int (*Py_IsInitialized)(void);
    void *(*PyGILState_GetThisThreadState)(void);
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int state);
    void *(*PyEval_GetBuiltins)(void);
    void *(*Py_BuildValue)(const char *format, ...);
    void *(*PyRun_StringFlags)(const char *source, int start, void *globals, void *locals, void *flags);
    void (*Py_DecRef)(void *object);
    void *(*PyErr_Occurred)(void);
    void (*PyErr_Clear)(void);
    void (*PyErr_Fetch)(void **type, void **value, void **trace);
    void (*PyErr_Restore)(void *type, void *value, void *trace);
    int (*Py_AddPendingCall)(int (*call)(void *), void *argument);
};

enum { PY_FILE_INPUT = 257 };

static atomic_bool imports_zarr;

static bool find_interpreter(struct interpreter *python)
{
#define FIND(name) (python->name = dlsym(RTLD_DEFAULT, #name))
    bool found = FIND(Py_IsInitialized) && FIND(PyGILState_GetThisThreadState) && FIND(PyGILState_Ensure) &&
                 FIND(PyGILState_Release) && FIND(PyEval_GetBuiltins) && FIND(Py_BuildValue) &&
                 FIND(PyRun_StringFlags) && FIND(Py_DecRef) && FIND(PyErr_Occurred) && FIND(PyErr_Clear) &&
                 FIND(PyErr_Fetch) && FIND(PyErr_Restore) && FIND(Py_AddPendingCall);
    if (!found)
        dlerror();
    return found;
}

/*
 * A KeyboardInterrupt or SystemExit that a signal handler raised while the hook loaded. It is raised again in the
 * job.
 */
static struct {
    void (*restore)(void *type, void *value, void *trace);
    void *type, *value, *trace;
} interruption;

static int raise_interruption(void *unused)
{
    (void)unused;
    interruption.restore(interruption.type, interruption.value, interruption.trace);
    interruption.restore = NULL;
    return -1;
}

static void load_hook(const struct interpreter *python, const char *library)
{
    void *globals = python->Py_BuildValue("{sOsy}", "__builtins__", python->PyEval_GetBuiltins(), "library", library);
    void *result = globals ? python->PyRun_StringFlags(LOAD_HOOK, PY_FILE_INPUT, globals, globals, NULL) : NULL;
    if (globals && !result && !interruption.restore) {
        interruption.restore = python->PyErr_Restore;
        python->PyErr_Fetch(&interruption.type, &interruption.value, &interruption.trace);
        python->Py_AddPendingCall(raise_interruption, NULL);
    }
    python->PyErr_Clear();
    python->Py_DecRef(result);
    python->Py_DecRef(globals);
}

static bool begins_package(const char *name, const char *package)
{
    const char *file = base_name(name);
    if (!starts_with(file, "__init__.") || !(ends_with(file, ".py") || ends_with(file, ".pyc")))
        return false;
    char *folder BORROWED = path_copy(name, path_folder_length(name, strlen(name)));
    if (folder && ends_with(folder, "/__pycache__"))
        *strrchr(folder, '/') = '\0';
    return folder && strcmp(base_name(folder), package) == 0;
}

/* Python releases the GIL to open a file, so this may take the GIL and call into Python, as any C library may. */
void python_load_hook_on_import(const char *name)
{
    struct interpreter python;
    Dl_info library;
    bool is_zarr = begins_package(name, "zarr");
    if (!is_zarr && !begins_package(name, "h5py") && !begins_package(name, "xarray"))
        return;
    if (!process_is_ours() || !find_interpreter(&python) || !python.Py_IsInitialized() ||
        !python.PyGILState_GetThisThreadState() || !dladdr(LOAD_HOOK, &library))
        return;
    if (is_zarr)
        imports_zarr = true;
    int state = python.PyGILState_Ensure();
    if (!python.PyErr_Occurred())
        load_hook(&python, library.dli_fname);
    python.PyGILState_Release(state);
}

bool python_imports_zarr(void)
{
    return imports_zarr;
}
