/* Labels from control groups, and the accounts that they own. */
#include "analysis/accounts.h"
#include "common/text.h"
#include "serve/cgroup.h"
#include "support/test.h"

#include <stdio.h>
#include <unistd.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define POD "kubepods-burstable-pod5c1e3f0a_1111_2222_3333_444444444444.slice"

static cgroup_labels parse(const char *text, const char *links) {
    char *copy = text_format("%s", text);
    cgroup_labels labels = cli_cgroup_parse(copy, links);
    free(copy);
    return labels;
}

static void slurm_jobs_are_found_in_both_versions(void **state) {
    const char *job = "0::/system.slice/slurmstepd.scope/job_812/step_0/user/task_0\n";
    assert_string_equal(parse(job, "").slurm_job, "812");
    cgroup_labels first = parse("7:devices:/slurm/uid_1000/job_77/step_batch\n1:name=systemd:/a\n"
                                "0::/system.slice/slurmd.service\n",
                                "");
    assert_string_equal(first.slurm_job, "77");
    assert_string_equal(first.cgroup, "/slurm/uid_1000/job_77/step_batch");
    assert_string_equal(parse("0::/user.slice/user-1.slice/slurm/job_5\n", "").slurm_job, "");
    assert_string_equal(parse("", "").cgroup, "");
}

static void pods_are_named_by_the_kubelets_links(void **state) {
    char folder[] = "/tmp/gpuerg-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char *link = text_format("%s/chat-7d9f-x2_team-a_model-server-" ID ".log", folder);
    assert_int_equal(symlink("/not/mounted", link), 0);
    cgroup_labels found = parse("0::/../../" POD "/cri-containerd-" ID ".scope\n", folder);
    unlink(link);
    rmdir(folder);
    free(link);
    assert_string_equal(found.cgroup, "/" POD "/cri-containerd-" ID ".scope");
    assert_string_equal(found.pod, "chat-7d9f-x2");
    assert_string_equal(found.namespace, "team-a");
    assert_string_equal(found.container, "model-server");
    cgroup_labels docker = parse("3:devices:/docker/" ID "\n", folder);
    assert_string_equal(docker.container_id, ID);
    assert_string_equal(docker.pod, "");
}

static void a_groups_name_stays_text(void **state) {
    cgroup_labels found = parse("0::/a\",b=\"\\\n", "");
    char *labels = metric_labels_of_cgroup(&found);
    assert_contains(labels, "cgroup=\"/a\\\",b=\\\"\\\\\",slurm_job=\"\"");
    free(labels);
}

static double fill(energy_accounts *accounts, int owners, double seconds_each) {
    for (int i = 0; i < owners; i++) {
        char *owner = text_format("%d", i);
        accounts_assign(accounts, owner, 0.75, i * seconds_each);
        accounts_settle(accounts, 4.0 * (i + 1));
        free(owner);
    }
    double sum = 0;
    for (size_t i = 0; i < accounts->count; i++)
        sum += accounts_joules(accounts, i, 4.0 * owners);
    return sum;
}

static void the_accounts_are_bounded_and_lose_nothing(void **state) {
    const int owned = MOST_ACCOUNTS - FIRST_OWNED_ACCOUNT;
    energy_accounts *slow = accounts_create(), *quick = accounts_create();
    assert_near(fill(slow, 1000, 60), 4000, 1e-9);
    assert_near(slow->items[ACCOUNT_UNASSIGNED].joules, 1000, 1e-9);
    assert_near(slow->items[ACCOUNT_ENDED].joules, 3 * (1000 - owned), 1e-9);
    /* None is closed before it can have been scraped. */
    assert_near(fill(quick, 1000, 0.1), 4000, 1e-9);
    assert_near(quick->items[ACCOUNT_UNASSIGNED].joules, 4000 - 3 * owned, 1e-9);
    accounts_free(slow);
    accounts_free(quick);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slurm_jobs_are_found_in_both_versions),
        cmocka_unit_test(pods_are_named_by_the_kubelets_links),
        cmocka_unit_test(a_groups_name_stays_text),
        cmocka_unit_test(the_accounts_are_bounded_and_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
