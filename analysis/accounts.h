/* Divides a board's energy counter among a bounded number of owners. No account ever falls, and
 * together they equal the counter at any time. */
#ifndef ANALYSIS_ACCOUNTS_H
#define ANALYSIS_ACCOUNTS_H

#include <stddef.h>

/* The first holds what is nobody's, and the second what the accounts that were closed had. */
enum { ACCOUNT_UNASSIGNED, ACCOUNT_ENDED, FIRST_OWNED_ACCOUNT, MOST_ACCOUNTS = 130 };

typedef struct {
    char *owner;   /* NULL in the first two */
    double joules; /* when the counter stood at `counted` */
    double share;  /* of what it has counted since */
    double seen_at;
} energy_account;

typedef struct {
    double counted;
    size_t count;
    energy_account items[MOST_ACCOUNTS];
} energy_accounts;

energy_accounts *accounts_create(void);
energy_accounts *accounts_copy(const energy_accounts *accounts);
/* Takes NULL too. */
void accounts_free(energy_accounts *accounts);

/* Books what has been counted by the shares so far. From here on, all is unassigned. */
void accounts_settle(energy_accounts *accounts, double counter);

/* Right after that, gives an owner a part of what is unassigned. Where there is no room for a new
 * one, the one that has been gone longest is closed, once every scraper has had its last figure. */
void accounts_assign(energy_accounts *accounts, const char *owner, double share, double now);

double accounts_joules(const energy_accounts *accounts, size_t index, double counter);

#endif
