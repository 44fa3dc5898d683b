/* Secrets in a command's words. In a case, a tab parts the words. */
#include "support/test.h"

#include "common/arena.h"
#include "store/secrets.h"

#include <string.h>

enum { MOST_WORDS = 16 };

static text_list split(const char *line, const char **words) {
    size_t count = 0;
    for (size_t length; *line; line += length + (line[length] == '\t')) {
        length = strcspn(line, "\t");
        words[count++] = intern_own(strndup(line, length));
    }
    return (text_list){words, count};
}

static void check(const char *line, const char *expected) {
    text_list words = split(line, (const char *[MOST_WORDS]){0});
    text_list wanted = split(expected, (const char *[MOST_WORDS]){0});
    for (int turn = 0; turn < 2; turn++) {
        words = secrets_redact(words);
        assert_int_equal(words.count, wanted.count);
        for (size_t i = 0; i < wanted.count; i++)
            assert_string_equal(words.items[i], wanted.items[i]);
    }
    arena_release();
}

static void secrets_are_masked_and_the_rest_stays(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"env\tHF_TOKEN=a b\ttrue\t--token=x\t--api-key\tx\thttps://me:x@host.invalid/data",
         "env\tHF_TOKEN=***\ttrue\t--token=***\t--api-key\t***\thttps://me:***@host.invalid/data"},
        {"PGPASSWORD=1\tAWS_SECRET_ACCESS_KEY=x\tOPENAI_KEY_2=x\tDB_PASS=x\tHF_TOKEN_WRITE=x",
         "PGPASSWORD=***\tAWS_SECRET_ACCESS_KEY=***\tOPENAI_KEY_2=***\tDB_PASS=***\tHF_TOKEN_WRITE="
         "***"},
        {"java\t-Dtoken=x\t-Dkey=x\t-Dtokens=3", "java\t-Dtoken=***\t-Dkey=***\t-Dtokens=3"},
        {"--hubToken\tx\t+wandb.api_key=x\t--export=ALL,MYSQL_PWD=x&y\t--password\t-x y",
         "--hubToken\t***\t+wandb.api_key=***\t--export=ALL,MYSQL_PWD=***\t--password\t***"},
        {"sh\t-c\tHF_TOKEN=x python a.py --secret 'x y' --lr 3; export KEY=\"x y\"&&b --token \\\n "
         "x",
         "sh\t-c\tHF_TOKEN=*** python a.py --secret *** --lr 3; export KEY=***&&b --token \\\n "
         "***"},
        {"curl\t-H\tAuthorization: Bearer x\t-u\tme:x\thttps://host.invalid/?a=1&sig=x&b=2",
         "curl\t-H\tAuthorization: ***\t-u\tme:***\thttps://host.invalid/?a=1&sig=***&b=2"},
        {"bash\t-lc\tcurl -H \"X-Api-Key: x y\" -H 'Authorization: Basic x' https://x@host.invalid",
         "bash\t-lc\tcurl -H \"X-Api-Key: ***\" -H 'Authorization: ***' https://***@host.invalid"},
        {"--config\t{\"api_key\": \"x y\", \"lr\": 3}\tpostgres://me:x/@y@host.invalid/db",
         "--config\t{\"api_key\": ***, \"lr\": 3}\tpostgres://me:***@host.invalid/db"},
        {"python\t-c\tlogin(token='x y'); os.environ['HF_TOKEN'] = 'x'; go()",
         "python\t-c\tlogin(token=***; os.environ['HF_TOKEN'] = ***; go()"},
        {"a\thf_0123456789abcdefghij\tsshpass\t-p\tx\tmysql\t-pxy",
         "a\t***\tsshpass\t-p\t***\tmysql\t-p***"},
        {"curl\t-ume:x", "curl\t-ume:***"},
        {"ls\t-a\tx\tredis-cli\t-a\tx\t-p\t6379", "ls\t-a\tx\tredis-cli\t-a\t***\t-p\t6379"},
        {"--user=me:x\t--user=1000:1000", "--user=me:***\t--user=1000:1000"},
        {"GHTOKEN=x\tTOKEN_DROPOUT=0.1", "GHTOKEN=***\tTOKEN_DROPOUT=0.1"},
        {"sh\t-c\twandb login 0123456789012345678901234567890123456789", "sh\t-c\twandb login ***"},
        {"--hf-token-value\tx\tSLACK_WEBHOOK_URL=https://host.invalid/x\ta8Kd2mQ7xT4bW9zR1nY6cV3e",
         "--hf-token-value\t***\tSLACK_WEBHOOK_URL=***\t***"},
        {"sh\t-c\techo a | wc; printf %s x | docker login --password-stdin; echo 'x; y'|sudo -S a",
         "sh\t-c\techo a | wc; printf ***| docker login --password-stdin; echo ***|sudo -S a"},
        {"-----BEGIN PRIVATE KEY-----\nx\n-----END PRIVATE KEY-----",
         "***-----END PRIVATE KEY-----"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check(cases[i][0], cases[i][1]);
}

#define HEX "0a1b2c3d4e5f6a7b8c9d0a1b2c3d4e5f"
#define UUID "8932f937-d72c-4106-c12f-20bd9faed9f6"

static void hexadecimal_stays_only_where_it_is_told_from_a_key(void **state) {
    (void)state;
    static const char *const keys[][2] = {
        {"train.py\t" HEX "\t--wandb\t" HEX "01234567\t-k" HEX,
         "train.py\t***\t--wandb\t***\t-k***"},
        {"DD=" HEX "\t" UUID "\t0x" HEX HEX, "DD=***\t***\t0x***"},
        {"dop_v1_" HEX "\t" HEX "-us6\t" HEX ".abcdefghijklmnop",
         "dop_v1_***\t***-us6\t***.abcdefghijklmnop"},
        {"--session-id\t" HEX "\t--api-hash=" HEX, "--session-id\t***\t--api-hash=***"},
        {"https://host.invalid/hook/" HEX "?a=" HEX "\thost.invalid/" UUID,
         "https://host.invalid/hook/***?a=***\thost.invalid/***"},
        {"host:8080/hook/" HEX "\tlocalhost/hook/" HEX, "host:8080/hook/***\tlocalhost/hook/***"},
        {"--dry-run\t" HEX, "--dry-run\t***"},
        {"sh\t-c\tgit checkout " HEX " && python a.py '" HEX "'",
         "sh\t-c\tgit checkout " HEX " && python a.py '***'"},
    };
    static const char *const digests[] = {
        "--commit=" HEX "\tGIT_SHA=" HEX "\t--md5\t" HEX "\t--run-id\t" UUID,
        "image@sha256:" HEX HEX "\tgit+https://host.invalid/a.git@" HEX,
        "https://host.invalid/a/resolve/" HEX "/config.json\t/hub/snapshots/" HEX,
        "sh\t-c\tcurl https://host.invalid/ > ../out/" HEX "; cat " HEX ".pt " HEX "/log",
        "file:///mlruns/0/" HEX "/model",
        "CUDA_VISIBLE_DEVICES=GPU-" UUID ",MIG-" UUID,
        "0a1b2c3\t--seed\t243799254704924441050048792905230269161",
    };
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        check(keys[i][0], keys[i][1]);
    for (size_t i = 0; i < sizeof digests / sizeof *digests; i++)
        check(digests[i], digests[i]);
}

static void ordinary_words_stay_readable(void **state) {
    (void)state;
    static const char *const cases[] = {
        "--max-tokens\t512\t--max_new_tokens=64\t--tokenizer\tgpt2\t--token-budget\t4096",
        "--eos-token\t</"
        "s>\t--pad_token_id=50256\tTOKENIZERS_PARALLELISM=false\t--tokens-per-step\t8192",
        "--sort-key\tloss\t--key-dim=64\t--password-file\tp.txt\t--use-auth-token\t--lr\t3\t--"
        "keyframes=x",
        "PWD=/work\t--pass\t2\t--user\t1000:1000\tssh://git@host.invalid/a\thttp://host.invalid:80/"
        "a@b",
        "sh\t-c\tcd secrets && python make_token.py data; mkdir -p "
        "out\t\tsk-learn-baseline-of-march",
        "--model\tQwen2ForSequenceClassification\t_Z4gemmIfLi128ELi64ELb1EEvPT2PKS0i\t--auth-url=x",
        "--revision\t0a1b2c3d4e5f6a7b8c9d0a1b2c3d4e5f6a7b8c9d\tMeta-Llama-3.1-8B-Instruct-Q4_K_M",
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        check(cases[i], cases[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked_and_the_rest_stays),
        cmocka_unit_test(hexadecimal_stays_only_where_it_is_told_from_a_key),
        cmocka_unit_test(ordinary_words_stay_readable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
