#include "store/secrets.h"

#include "common/arena.h"
#include "common/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define MASK "***"
#define ALNUM "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NAME_CHARACTERS ALNUM "_-."
#define BLANKS " \t\r\n"

/* A name is cut into parts at punctuation and capitals. These end a part that names a secret. */
static const char secret_endings[] =
    "password passwords passwd passphrase passcode secret secrets credential credentials apikey "
    "apikeys authkey accesskey secretkey privatekey apitoken authtoken accesstoken hftoken "
    "authorization sshpass webhook";
/* These have ordinary meanings too, as in --eos-token, --sort-key and --token-budget. */
static const char ambiguous_parts[] =
    "token key pass pwd pw auth pat jwt bearer cookie creds sig signature sas";
static const char secret_qualifiers[] = "api access auth private license session refresh";
static const char ordinary_qualifiers[] =
    "eos bos pad unk sep cls mask stop start end max min num n per special first last next new "
    "image video audio class placeholder sort group cache primary foreign public text label input "
    "output target data column metric prompt question answer reward monitor split partition state "
    "model json forward backward render single multi two no";
/* A last part that tells something about a secret, and not the secret. */
static const char ordinary_nouns[] =
    "file path dir name id ids env var type mode method url len length size count limit budget "
    "stdin helper sock ttl timeout";
/* What comes before a commit, a checksum or another public id. */
static const char digest_nouns[] = "commit commits rev revision ref version sha md hash checksum "
                                   "digest fingerprint id uuid gpu mig "
                                   "run trial checkout hard pick revert blob tree resolve";
/* How some issuers start their tokens. */
static const char *const token_prefixes[] = {
    "hf_",    "sk-",   "sk_",   "ghp_",   "gho_", "ghs_", "ghu_", "github_pat_",
    "glpat-", "xoxb-", "xoxp-", "nvapi-", "AKIA", "ASIA", "AIza", "eyJ"};
static const char account_options[] = "-u --user --proxy-user";
/* How programs are told to read a secret from their input. */
static const char *const input_options[] = {"--password-stdin", "--with-token", "sudo -S"};

typedef struct {
    const char *start;
    size_t length;
} slice;

static bool matches(slice text, const char *list, bool as_ending) {
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if ((length == text.length || (as_ending && length < text.length)) &&
            strncasecmp(text.start + text.length - length, list, length) == 0)
            return true;
    }
    return false;
}

static bool is_in(slice text, const char *list) {
    return matches(text, list, false);
}

/* Takes the name's last run of letters off it. Empty if there is none. */
static slice take_last_part(slice *name) {
    const unsigned char *text = (const unsigned char *)name->start;
    size_t end = name->length;
    while (end && !isalpha(text[end - 1]))
        end--;
    size_t start = end;
    while (start && isalpha(text[start - 1]) &&
           !(start < end && isupper(text[start]) && islower(text[start - 1])))
        start--;
    name->length = start;
    return (slice){name->start + start, end - start};
}

typedef enum { ORDINARY, AMBIGUOUS, SECRET } name_kind;

static name_kind classify(slice name) {
    /* A definition, for Java or a compiler. */
    if (name.length > 2 && strncmp(name.start, "-D", 2) == 0)
        name = (slice){name.start + 2, name.length - 2};
    bool is_capitals = true;
    for (size_t i = 0; i < name.length; i++)
        is_capitals &= !islower((unsigned char)name.start[i]);
    slice part = take_last_part(&name);
    slice rest = name;
    if (is_in(part, "value") || (is_in(part, "url") && is_in(take_last_part(&rest), "webhook")))
        part = take_last_part(&name);
    if (is_in(part, ordinary_nouns))
        return ORDINARY;
    for (bool is_last = true; part.length; is_last = false) {
        slice before = take_last_part(&name);
        bool is_qualified = is_in(before, secret_qualifiers);
        if (matches(part, secret_endings, true) ||
            (is_qualified && (is_in(part, ambiguous_parts) || is_in(part, "keys tokens"))))
            return SECRET;
        bool is_folder = part.length == 3 && !before.length && strncmp(part.start, "PWD", 3) == 0;
        bool is_ambiguous =
            is_in(part, ambiguous_parts) || (is_capitals && matches(part, "token", true));
        if (is_ambiguous && (is_last || is_capitals) && !is_folder &&
            !is_in(before, ordinary_qualifiers))
            return AMBIGUOUS;
        part = before;
    }
    return ORDINARY;
}

static bool is_secret_value(name_kind kind, slice value) {
    bool is_setting = is_in(value, "true false yes no on off none") ||
                      (value.length < 6 && strspn(value.start, "0123456789.") >= value.length);
    return value.length && (kind == SECRET || (kind == AMBIGUOUS && !is_setting));
}

static int class_of(char c) {
    return isdigit((unsigned char)c) ? 1 : isupper((unsigned char)c) ? 2 : 4;
}

/* A random key changes between digits, capitals and small letters at 3 characters in 5, and a name
 * far more seldom. A hexadecimal one is left to find_hexadecimal(). */
static bool looks_random(slice word) {
    const size_t shortest_key = 24;
    size_t length = 0, changes = 0;
    int classes = 0, last = 0;
    for (size_t i = 0; i < word.length; i++) {
        int class = isalnum((unsigned char)word.start[i]) ? class_of(word.start[i]) : 0;
        length = class ? length + 1 : 0;
        changes = class ? changes + (last && class != last) : 0;
        classes = class ? classes | class : 0;
        last = class;
        if (length >= shortest_key && classes == 7 && 2 * changes >= length)
            return strncmp(word.start, "_Z", 2) != 0; /* a C++ symbol */
    }
    return false;
}

static bool is_token(slice word) {
    const size_t shortest_random_run = 16;
    bool has_prefix = false;
    for (size_t i = 0; i < COUNT_OF(token_prefixes); i++)
        has_prefix |= strncmp(word.start, token_prefixes[i], strlen(token_prefixes[i])) == 0;
    for (size_t i = 0, run = 0; has_prefix && i < word.length; i++) {
        run = isalnum((unsigned char)word.start[i]) ? run + 1 : 0;
        if (run == shortest_random_run)
            return true;
    }
    return looks_random(word);
}

/* The first run of hexadecimal digits that is long enough for a key, or UUID. Empty if none is. */
static slice find_hexadecimal(slice word) {
    static const char uuid[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    const size_t shortest_key = 24;
    for (const char *c = word.start; c < word.start + word.length;) {
        size_t length = strspn(c, "0123456789abcdefABCDEF"), fitting = 0;
        while (uuid[fitting] &&
               (uuid[fitting] == '-' ? c[fitting] == '-' : isxdigit((unsigned char)c[fitting])))
            fitting++;
        if (!uuid[fitting])
            return (slice){c, fitting};
        if (length >= shortest_key && strspn(c, "0123456789") < length &&
            strspn(c, "abcdefABCDEF") < length)
            return (slice){c, length};
        c += length + 1;
    }
    return (slice){word.start + word.length, 0};
}

/* As --revision does, but not --session-id or --dry-run. */
static bool names_digest(slice name) {
    if (!is_in(take_last_part(&name), digest_nouns))
        return false;
    slice qualifier = take_last_part(&name);
    return !is_in(qualifier, secret_qualifiers) && !is_in(qualifier, ambiguous_parts) &&
           !is_in(qualifier, "dry");
}

typedef struct {
    FILE *out;
    const char *next;
    bool is_script;              /* the word holds several words */
    char quote;                  /* that is open, or 0 */
    name_kind awaited;           /* of the option whose value comes next */
    bool awaits_account;         /* USER:PASSWORD comes next */
    const char *password_option; /* such as -p, if the program has one */
    bool follows_login;
    bool is_in_url;
    slice previous_name;
} scanner;

static void copy(scanner *self, size_t length) {
    fwrite(self->next, 1, length, self->out);
    self->next += length;
}

static void mask(scanner *self, size_t length) {
    fputs(MASK, self->out);
    self->next += length;
}

/* As far as a shell would take the value, quotes and all. */
static size_t value_length(const scanner *self, const char *ends) {
    const char *c = self->next;
    for (char quote = 0; *c && (quote || (*c != self->quote && !strchr(ends, *c))); c++) {
        if (*c == '\\' && c[1])
            c++;
        else if (*c == quote)
            quote = 0;
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
    }
    return (size_t)(c - self->next);
}

static size_t word_length(const scanner *self) {
    return self->is_script ? value_length(self, BLANKS ";&|") : strlen(self->next);
}

static void take_value(scanner *self, name_kind kind, size_t length) {
    if (is_secret_value(kind, (slice){self->next, length}))
        mask(self, length);
}

/* After "://", or in place of USER:PASSWORD. On the web, a lone name is a token. */
static void take_account(scanner *self, size_t length, bool hides_lone_name) {
    const char *colon = memchr(self->next, ':', length);
    if (colon && strspn(self->next, "0123456789:") < length) {
        length -= (size_t)(colon + 1 - self->next);
        copy(self, (size_t)(colon + 1 - self->next));
        mask(self, length);
    } else if (hides_lone_name) {
        mask(self, length);
    }
}

static void take_url(scanner *self, slice scheme) {
    const size_t longest_account = 512;
    copy(self, strlen("://"));
    self->is_in_url = !is_in(scheme, "file");
    size_t host = strcspn(self->next, "/" BLANKS), port = strcspn(self->next, ":/" BLANKS) + 1;
    /* What follows a colon and is no port is a password, even with a slash in it. */
    if (port < host && !memchr(self->next, '@', host) && *self->next != '[' &&
        port + strspn(self->next + port, "0123456789") < host)
        while (host < longest_account && !strchr(BLANKS, self->next[host]))
            host++;
    const char *at = memrchr(self->next, '@', host);
    if (at)
        take_account(self, (size_t)(at - self->next), is_in(scheme, "http https"));
}

/* NAME=VALUE, NAME: VALUE or "NAME": "VALUE". False if that is not what follows the name. */
static bool take_assignment(scanner *self, slice name, char before) {
    name_kind kind = classify(name);
    size_t closing = strspn(self->next, "\\\"']"),
           gap = closing + strspn(self->next + closing, " ");
    char sign = self->next[gap];
    if (kind == ORDINARY || (sign != '=' && sign != ':'))
        return false;
    if (closing && self->quote && memchr(self->next, self->quote, closing))
        self->quote = 0;
    copy(self, gap + 1);
    if (sign == ':' || gap > closing)
        copy(self, strspn(self->next, " "));
    bool fills_quotes = self->quote && before == self->quote;
    size_t length = before == '?' || before == '&' ? value_length(self, BLANKS "&")
                    : closing                      ? value_length(self, BLANKS ",;})")
                    : fills_quotes                 ? value_length(self, "")
                                                   : word_length(self);
    if (is_in((slice){self->next, length}, "bearer basic token") && self->next[length] == ' ')
        length = value_length(self, ";&|");
    take_value(self, kind, length);
    return true;
}

/* The length of this command's arguments, if the script pipes its output on as a secret. Else 0. */
static size_t piped_secret_length(const scanner *self) {
    char script[4096];
    snprintf(script, sizeof script, "%.*s", (int)sizeof script - 1, self->next);
    const char *pipe = script + value_length(&(scanner){.next = script}, "|;&\n");
    size_t length = *pipe == '|' ? 1 + strcspn(pipe + 1, "|;&\n") : 0;
    for (size_t i = 0; i < COUNT_OF(input_options); i++)
        if (memmem(pipe, length, input_options[i], strlen(input_options[i])))
            return (size_t)(pipe - script);
    return 0;
}

/* What a word says about the one after it. */
static void anticipate(scanner *self, slice word) {
    bool is_name = *word.start == '-' ||
                   (memchr(word.start, '_', word.length) && !memchr(word.start, '.', word.length));
    self->awaited = is_name || is_in(word, "bearer") ? classify(word) : ORDINARY;
    if (self->password_option && is_in(word, self->password_option))
        self->awaited = SECRET;
    self->awaits_account = is_in(word, account_options);
    self->follows_login = is_in(word, "login");
    if (is_in(word, "sshpass mysql mysqldump login"))
        self->password_option = "-p";
    else if (is_in(word, "redis-cli valkey-cli"))
        self->password_option = "-a";
}

/* What follows a name that is itself no secret. */
static void take_sequel(scanner *self, slice name, char before) {
    size_t piped = is_in(name, "echo printf") && *self->next == ' ' ? piped_secret_length(self) : 0;
    if (piped) {
        copy(self, 1);
        mask(self, piped - 1);
    } else if (strncmp(self->next, "://", 3) == 0) {
        take_url(self, name);
    } else if (*self->next == '=' && is_in(name, account_options)) {
        copy(self, 1);
        take_account(self, word_length(self), false);
    } else if (!take_assignment(self, name, before) && strchr(BLANKS, *self->next)) {
        anticipate(self, name);
    }
}

/* By its place. A URL's path may be a webhook's key, so there only a name such as commit/ tells. */
static bool is_file_or_commit(const scanner *self, slice name, char before) {
    const size_t longest_extension = strlen("safetensors");
    const char *end = name.start + name.length, *dot = memrchr(name.start, '.', name.length);
    size_t extension = dot ? (size_t)(end - dot - 1) : 0;
    bool is_file = before == '/' || *end == '/' || (extension && extension <= longest_extension);
    return before == '@' || (is_file && !self->is_in_url);
}

/* A key, a commit and a checksum look alike, so such digits stay only where something tells. */
static void copy_without_hexadecimal_keys(scanner *self, slice name, char before) {
    const char *end = name.start + name.length;
    bool is_public = is_file_or_commit(self, name, before) || names_digest(self->previous_name);
    while (self->next < end) {
        slice digits = find_hexadecimal((slice){self->next, (size_t)(end - self->next)});
        slice lead = {self->next, (size_t)(digits.start - self->next)};
        copy(self, lead.length);
        if (digits.length && !is_public && !names_digest(lead))
            mask(self, digits.length);
        else
            copy(self, digits.length);
    }
    /* A host or its port, with no scheme before it. */
    bool is_host = before != '/' && *name.start != '.' &&
                   (memchr(name.start, '.', name.length) || is_in(name, "localhost"));
    bool is_port = before == ':' && strspn(name.start, "0123456789") == name.length;
    self->is_in_url |= *end == '/' && (is_host || is_port);
}

static void take_name(scanner *self, char before) {
    const size_t shortest_key = 32;
    slice name = {self->next, strspn(self->next, NAME_CHARACTERS)};
    bool is_login_key = self->follows_login && strspn(name.start, ALNUM) >= shortest_key;
    self->follows_login = false;
    if (is_token(name) || is_login_key) {
        mask(self, name.length);
    } else if (is_in(name, "-----BEGIN")) {
        const char *end = strstr(self->next, "-----END");
        mask(self, end ? (size_t)(end - self->next) : strlen(self->next));
    } else if (self->password_option && name.length > 2 &&
               strncmp(name.start, self->password_option, 2) == 0) {
        copy(self, 2);
        mask(self, word_length(self));
    } else if (strncmp(name.start, "-u", 2) == 0 && name.start[name.length] == ':') {
        take_account(self, word_length(self), false);
    } else {
        copy_without_hexadecimal_keys(self, name, before);
        take_sequel(self, name, before);
    }
    self->previous_name = name;
}

static void take_awaited(scanner *self) {
    if (self->awaits_account)
        take_account(self, word_length(self), false);
    else if (strncmp(self->next, "--", 2) != 0)
        take_value(self, self->awaited, word_length(self));
    self->awaited = ORDINARY;
    self->awaits_account = false;
}

static void scan(scanner *self) {
    for (const char *start = self->next; *self->next;) {
        char c = *self->next;
        bool is_blank = strchr(BLANKS, c) || (c == '\\' && self->next[1] == '\n');
        if ((self->awaited || self->awaits_account) && !(is_blank && self->is_script)) {
            take_awaited(self);
        } else if (strchr(NAME_CHARACTERS, c)) {
            take_name(self, *(self->next > start ? self->next - 1 : ""));
        } else {
            self->is_script |= is_blank;
            self->is_in_url &= !is_blank;
            if (c == self->quote)
                self->quote = 0;
            else if (!self->quote && (c == '"' || c == '\''))
                self->quote = c;
            copy(self, 1);
        }
    }
}

/* Such as -c, -lc and --wrap. */
static bool announces_script(const char *word) {
    size_t length = strlen(word);
    return (length > 1 && word[0] == '-' && word[1] != '-' && word[length - 1] == 'c') ||
           is_in((slice){word, length}, "--command --wrap");
}

text_list secrets_redact(text_list words) {
    const char **redacted = arena_keep(xresize(NULL, words.count, sizeof(char *)));
    scanner self = {.previous_name = {"", 0}};
    for (size_t i = 0; i < words.count; i++) {
        text_buffer buffer;
        text_buffer_open(&buffer);
        self.out = buffer.stream;
        self.next = words.items[i];
        self.quote = 0;
        self.is_in_url = false;
        scan(&self);
        self.is_script = announces_script(words.items[i]);
        redacted[i] = intern_own(text_buffer_close(&buffer));
    }
    return (text_list){redacted, words.count};
}
