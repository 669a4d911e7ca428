#include "tests/unit/unit.h"

#include <CUnit/Basic.h>

void unit_register(const char *file, const char *name, void (*test)(void))
{
    if (!CU_registry_initialized())
        CU_initialize_registry();
    CU_pSuite suite = CU_get_suite(file);
    CU_add_test(suite ? suite : CU_add_suite(file, nullptr, nullptr), name, test);
}

int main(void)
{
    CU_basic_set_mode(CU_BRM_NORMAL);
    int failed = CU_basic_run_tests() != CUE_SUCCESS || CU_get_number_of_failures();
    CU_cleanup_registry();
    return failed;
}
