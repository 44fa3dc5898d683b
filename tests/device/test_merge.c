#include "base/array.h"
#include "base/text.h"
#include "device/merge.h"
#include "support/test.h"

enum { MOST = 8 };

static ergi_sighting view(erg_vendor vendor, const char *uuid, const char *pci) {
    ergi_sighting seen = {.id = {.vendor = vendor, .kind = ERG_DEVICE_GPU, .name = "card"}};
    ergi_uuid_parse(uuid, seen.id.uuid);
    ergi_pci_parse(pci, &seen.id.pci);
    return seen;
}

static ergi_sighting sensor(erg_vendor vendor, const char *uuid, const char *pci) {
    ergi_sighting seen = view(vendor, uuid, pci);
    seen.is_sensor = true;
    return seen;
}

static ergi_sighting part(ergi_sighting seen) {
    seen.is_partition = true;
    return seen;
}

static ergi_sighting cpu(ergi_sighting seen) {
    seen.id.kind = ERG_DEVICE_CPU;
    return seen;
}

#define NVIDIA ERG_VENDOR_NVIDIA
#define AMD ERG_VENDOR_AMD
#define INTEL ERG_VENDOR_INTEL
#define LIST(...) (ergi_sighting[]){__VA_ARGS__}, ERGI_COUNT_OF(((ergi_sighting[]){__VA_ARGS__}))

/* For each sighting: "=N" is known device N, "<N" a new part of it, and "+" a new device. */
static void expect(const ergi_sighting *known, size_t known_count, ergi_sighting *batch,
                   size_t batch_count, const char *expected) {
    ergi_match matches[MOST];
    ergi_merge(known, known_count, batch, batch_count, matches);
    char outcome[64];
    ergi_text text = ergi_text_start(outcome, sizeof outcome);
    for (size_t i = 0; i < batch_count; i++) {
        if (matches[i].same != ERGI_NO_MATCH)
            ergi_text_add(&text, "=%d", matches[i].same);
        else if (matches[i].board != ERGI_NO_MATCH)
            ergi_text_add(&text, "<%d", matches[i].board);
        else
            ergi_text_add(&text, "+");
    }
    assert_string_equal(outcome, expected);
}

static void ids_match_in_any_order(void **state) {
    expect(LIST(sensor(NVIDIA, "a1", "01:00"), sensor(NVIDIA, "b2", "02:00")),
           LIST(view(NVIDIA, "b2", ""), view(NVIDIA, "", "01:00")), "=1=0");
    expect(LIST(sensor(INTEL, "a1", "03:00")), LIST(view(INTEL, "b2", "03:00")), "=0");
    expect(LIST(sensor(AMD, "", "03:00")), LIST(view(AMD, "", "04:00")), "+");
}

static void repeated_uuids_identify_nothing(void **state) {
    ergi_sighting twins[] = {view(AMD, "ee", "02:00"), view(AMD, "ee", "01:00")};
    expect(LIST(sensor(AMD, "", "01:00"), sensor(AMD, "", "02:00")), twins, 2, "=1=0");
    assert_false(ergi_has_uuid(&twins[0].id) || ergi_has_uuid(&twins[1].id));
    expect(LIST(view(INTEL, "ee", "01:00")), LIST(view(INTEL, "ee", "02:00")), "+");
}

static void domains_tell_cards_apart(void **state) {
    expect(LIST(sensor(AMD, "", "0000:01:00.0"), sensor(AMD, "", "10000:01:00.0")),
           LIST(view(AMD, "", "10000:01:00.0"), view(AMD, "", "0000:01:00.0")), "=1=0");
}

static void a_missing_domain_never_picks_the_wrong_sensor(void **state) {
    expect(LIST(sensor(NVIDIA, "a1", "0000:01:00.0"), sensor(NVIDIA, "b2", "10000:01:00.0")),
           LIST(view(NVIDIA, "b2", "01:00"), view(NVIDIA, "a1", "01:00")), "=1=0");
    expect(LIST(sensor(AMD, "", "0000:02:00.0"), sensor(AMD, "", "0001:02:00.0")),
           LIST(view(AMD, "", "02:00"), view(AMD, "", "02:00")), "++");
}

static void zeroed_twins_stay_two_under_two_platforms(void **state) {
    expect(NULL, 0, LIST(view(AMD, "", "00:00.0"), view(AMD, "", "00:00.0")), "++");
    expect(LIST(view(AMD, "", ""), view(AMD, "", "")),
           LIST(view(AMD, "", "00:00.0"), view(AMD, "", "00:00.0")), "=0=1");
}

static void a_gpu_without_an_address_merges_only_when_unambiguous(void **state) {
    expect(LIST(sensor(NVIDIA, "", "")), LIST(view(NVIDIA, "a1", "00:00.0")), "=0");
    expect(LIST(sensor(NVIDIA, "b2", "01:00"), sensor(NVIDIA, "", "")),
           LIST(view(NVIDIA, "a1", ""), view(NVIDIA, "b2", "01:00")), "=1=0");
    expect(LIST(sensor(AMD, "", "01:00"), sensor(AMD, "", "02:00")), LIST(view(AMD, "", "")), "+");
    expect(LIST(sensor(AMD, "", "01:00")), LIST(view(AMD, "", ""), view(AMD, "", "")), "++");
    expect(LIST(sensor(AMD, "", "01:00")), LIST(view(INTEL, "", "")), "+");
}

static void partitions_belong_to_their_board(void **state) {
    expect(LIST(sensor(NVIDIA, "a0", "01:00")), LIST(view(NVIDIA, "a1", "01:00")), "<0");
    expect(LIST(sensor(NVIDIA, "a0", "01:00"), part(view(NVIDIA, "a1", "01:00"))),
           LIST(part(view(NVIDIA, "a2", "01:00")), part(view(NVIDIA, "a1", "01:00"))), "<0=1");
    expect(LIST(sensor(INTEL, "", "01:00")),
           LIST(view(INTEL, "a1", "01:00"), view(INTEL, "a2", "01:00")), "<0<0");

    ergi_sighting slice = part(view(NVIDIA, "a0", ""));
    expect(LIST(sensor(NVIDIA, "a0", "01:00")), &slice, 1, "<0");
    assert_false(ergi_has_uuid(&slice.id));
}

static void processors_merge_whatever_their_vendor(void **state) {
    expect(LIST(sensor(INTEL, "", "00:02"), cpu(sensor(INTEL, "", ""))),
           LIST(cpu(view(ERG_VENDOR_OTHER, "", "")), cpu(view(AMD, "", ""))), "=1<1");
    expect(NULL, 0, LIST(cpu(sensor(INTEL, "", "")), cpu(sensor(INTEL, "", ""))), "++");
}

static unsigned draw(unsigned *seed, unsigned choices) {
    return (unsigned)rand_r(seed) / 16 % choices;
}

static ergi_sighting random_sighting(unsigned *seed, bool is_sensor) {
    static const char *const uuids[] = {"", "a1", "b2", "c3"};
    static const char *const addresses[] = {"", "00:00", "01:00", "02:00", "1:01:00"};
    ergi_sighting seen =
        view((erg_vendor)draw(seed, 3), uuids[draw(seed, 4)], addresses[draw(seed, 5)]);
    seen.is_sensor = is_sensor;
    seen.is_partition = !is_sensor && draw(seed, 4) == 0;
    return draw(seed, 8) ? seen : cpu(seen);
}

static void no_two_of_a_batch_are_ever_one_device(void **state) {
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        ergi_sighting known[4], batch[4];
        ergi_match matches[4];
        for (int i = 0; i < 4; i++) {
            known[i] = random_sighting(&seed, draw(&seed, 2));
            batch[i] = random_sighting(&seed, false);
        }
        ergi_merge(known, 4, batch, 4, matches);
        for (int i = 0; i < 4; i++) {
            assert_true(matches[i].board == ERGI_NO_MATCH || !known[matches[i].board].is_partition);
            for (int j = 0; j < i; j++)
                assert_true(matches[i].same == ERGI_NO_MATCH || matches[i].same != matches[j].same);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_match_in_any_order),
        cmocka_unit_test(repeated_uuids_identify_nothing),
        cmocka_unit_test(domains_tell_cards_apart),
        cmocka_unit_test(a_missing_domain_never_picks_the_wrong_sensor),
        cmocka_unit_test(zeroed_twins_stay_two_under_two_platforms),
        cmocka_unit_test(a_gpu_without_an_address_merges_only_when_unambiguous),
        cmocka_unit_test(partitions_belong_to_their_board),
        cmocka_unit_test(processors_merge_whatever_their_vendor),
        cmocka_unit_test(no_two_of_a_batch_are_ever_one_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
