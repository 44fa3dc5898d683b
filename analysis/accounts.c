#include "analysis/accounts.h"

#include "common/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_KEPT_SECONDS 300.0

energy_accounts *accounts_create(void) {
    energy_accounts *accounts = xalloc(sizeof *accounts);
    accounts->count = FIRST_OWNED_ACCOUNT;
    accounts->items[ACCOUNT_UNASSIGNED].share = 1;
    return accounts;
}

energy_accounts *accounts_copy(const energy_accounts *accounts) {
    energy_accounts *copy = xalloc(sizeof *copy);
    *copy = *accounts;
    for (size_t i = FIRST_OWNED_ACCOUNT; i < copy->count; i++)
        copy->items[i].owner = text_format("%s", copy->items[i].owner);
    return copy;
}

void accounts_free(energy_accounts *accounts) {
    for (size_t i = 0; accounts && i < accounts->count; i++)
        free(accounts->items[i].owner);
    free(accounts);
}

double accounts_joules(const energy_accounts *accounts, size_t index, double counter) {
    const energy_account *account = &accounts->items[index];
    return account->joules + account->share * (counter - accounts->counted);
}

void accounts_settle(energy_accounts *accounts, double counter) {
    for (size_t i = 0; i < accounts->count; i++) {
        accounts->items[i].joules = accounts_joules(accounts, i, counter);
        accounts->items[i].share = i == ACCOUNT_UNASSIGNED;
    }
    accounts->counted = counter;
}

/* NULL without room. */
static energy_account *account_of(energy_accounts *accounts, const char *owner, double now) {
    energy_account *room = &accounts->items[FIRST_OWNED_ACCOUNT];
    for (energy_account *each = room; each < accounts->items + accounts->count; each++) {
        if (strcmp(each->owner, owner) == 0)
            return each;
        room = each->seen_at < room->seen_at ? each : room;
    }
    if (accounts->count < MOST_ACCOUNTS)
        room = &accounts->items[accounts->count++];
    else if (room->seen_at > now - LEAST_KEPT_SECONDS)
        return NULL;
    accounts->items[ACCOUNT_ENDED].joules += room->joules;
    free(room->owner);
    *room = (energy_account){.owner = text_format("%s", owner)};
    return room;
}

void accounts_assign(energy_accounts *accounts, const char *owner, double share, double now) {
    energy_account *account = account_of(accounts, owner, now);
    if (!account)
        return;
    share = fmin(share, accounts->items[ACCOUNT_UNASSIGNED].share);
    accounts->items[ACCOUNT_UNASSIGNED].share -= share;
    account->share += share;
    account->seen_at = now;
}
