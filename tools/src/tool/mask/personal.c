#include "tool/mask/personal.h"

#include "guard/words.h"

/* ---- Names */

/* A name counts where its last word, or its last two or three run together, is listed. So email_verified does not. */
static const struct {
    const char *noun, *endings;
} personal_names[] = {
    { "email address", "email emails emailaddress emailaddr" },
    { "phone number", "phone phones phonenumber phoneno telephone tel mobile mobilenumber cellphone fax msisdn" },
    { "password", "password passwd pwd passphrase passwordhash passworddigest passwordsalt passhash pwhash pin" },
    { "token",
      "token tokens tokenhash secret secrets apikey secretkey privatekey accesskey session sessions sessionkey otp "
      "recoverycodes credentials" },
    { "card or account number", "cardnumber cardno creditcard ccnumber pan cvv cvc iban accountnumber routingnumber" },
    { "national id",
      "ssn socialsecuritynumber nationalid taxid tin nino passport passportnumber passportno licensenumber "
      "licencenumber aadhaar cpf" },
    { "network address", "ip ipaddress ipaddr macaddress" },
    { "person's name", "firstname lastname fullname middlename givenname familyname surname maidenname" },
    { "postal address", "address street streetaddress addressline postalcode postcode zipcode zip" },
    { "date of birth", "birthdate birthday dateofbirth dob" },
};

static bool personal_starts_word(Str name, size_t at) {
    char c = name.ptr[at], before = at ? name.ptr[at - 1] : '_';
    return char_is_letter(c) && (!char_is_letter(before) || (c == char_upper(c) && before == char_lower(before)));
}

const char *personal_by_name(Arena *arena, Str name) {
    for (size_t start = 0; start < name.len; start++) {
        if (!personal_starts_word(name, start))
            continue;
        Buffer ending = { .arena = arena };
        for (size_t i = start; i < name.len; i++)
            if (char_is_letter(name.ptr[i]))
                buffer_add_char(&ending, name.ptr[i]);
        for (size_t i = 0; i < COUNT_OF(personal_names); i++)
            if (words_contain(personal_names[i].endings, buffer_text(&ending)))
                return personal_names[i].noun;
    }
    return NULL;
}

/* ---- Shapes */

static size_t personal_count(Str value, bool (*is_counted)(char)) {
    size_t count = 0;
    for (size_t i = 0; i < value.len; i++)
        count += is_counted(value.ptr[i]);
    return count;
}

/* Whether it has nothing but digits, these characters and, if wanted, letters. */
static bool personal_is_made_of(Str value, bool has_letters, const char *others) {
    for (size_t i = 0; i < value.len; i++) {
        char c = value.ptr[i];
        if (!char_is_digit(c) && !(has_letters && char_is_letter(c)) && !(c && strchr(others, c)))
            return false;
    }
    return true;
}

/* In a form, 9 is any digit and A any letter. */
static bool personal_fits(Str value, const char *forms) {
    for (Str rest = str_of(forms), form; str_next_field(&rest, '|', &form);) {
        size_t i = 0;
        while (form.len == value.len && i < form.len &&
               (form.ptr[i] == '9'   ? char_is_digit(value.ptr[i])
                : form.ptr[i] == 'A' ? char_is_letter(value.ptr[i])
                                     : form.ptr[i] == value.ptr[i]))
            i++;
        if (i == form.len)
            return true;
    }
    return false;
}

static bool personal_starts_with_any(Str value, const char *prefixes) {
    for (Str rest = str_of(prefixes), prefix; str_next_field(&rest, ' ', &prefix);)
        if (value.len >= prefix.len && str_equal((Str){ value.ptr, prefix.len }, prefix))
            return true;
    return false;
}

static bool personal_is_email(Str value) {
    Str user, domain;
    return str_cut(value, '@', &user, &domain) && user.len && !personal_count(value, char_is_space) &&
           !str_contains(user, "/") && !str_contains(domain, "@") && str_contains(domain, ".") &&
           char_is_letter(domain.ptr[domain.len - 1]);
}

/* Digits alone could be any number, and dates have their own punctuation. */
static bool personal_is_phone(Str value) {
    size_t digits = personal_count(value, char_is_digit);
    return personal_fits(value, "999-999-9999|999.999.9999|999 999 9999") ||
           (digits >= 8 && digits <= 15 && personal_is_made_of(value, false, "+()-. ") &&
            (value.ptr[0] == '+' || str_contains(value, "(")));
}

/* Luhn's check digit. */
static bool personal_is_card(Str value) {
    size_t digits = 0, sum = 0;
    for (size_t i = value.len; i-- > 0;)
        if (char_is_digit(value.ptr[i])) {
            size_t digit = (size_t)(value.ptr[i] - '0') << (digits++ % 2);
            sum += digit > 9 ? digit - 9 : digit;
        }
    return digits >= 13 && digits <= 19 && sum % 10 == 0 && personal_is_made_of(value, false, " -") &&
           value.ptr[0] >= '2' && value.ptr[0] <= '6';
}

/* Those of the United States, the United Kingdom, Brazil, Sweden and China. */
static bool personal_is_national_id(Str value) {
    return personal_fits(
        value, "999-99-9999|AA999999A|AA 99 99 99 A|999.999.999-99|999999-9999|99999999-9999|99999999999999999X");
}

static bool personal_is_password_hash(Str value) {
    return value.len >= 30 &&
           personal_starts_with_any(value, "$2a$ $2b$ $2y$ $argon2 $scrypt$ $pbkdf2 $1$ $5$ $6$ $y$ $P$ $wp$ "
                                           "pbkdf2_ pbkdf2: scrypt: argon2$ bcrypt SCRAM-SHA- {bcrypt} {SSHA AQAAAA");
}

/* A well-known prefix, or a long run of both cases and digits, which no word, UUID or digest in hex is. */
static bool personal_is_token(Str value) {
    bool has_lower = false, has_upper = false;
    for (size_t i = 0; i < value.len; i++) {
        has_lower |= value.ptr[i] != char_upper(value.ptr[i]);
        has_upper |= value.ptr[i] != char_lower(value.ptr[i]);
    }
    if (value.len < 20 || !personal_is_made_of(value, true, "-_.=+"))
        return false;
    return personal_starts_with_any(value,
                                    "eyJ sk_ sk- rk_ whsec_ ghp_ gho_ github_pat_ glpat- xoxb- xoxp- AKIA ya29.") ||
           (value.len >= 32 && has_lower && has_upper && personal_count(value, char_is_digit) >= 3 &&
            !str_contains(value, "."));
}

const char *personal_by_shape(Str value) {
    enum { LONGEST = 4096 };
    static const struct {
        const char *noun;
        bool (*fits)(Str);
    } shapes[] = {
        { "email address", personal_is_email },
        { "national id", personal_is_national_id },
        { "card number", personal_is_card },
        { "phone number", personal_is_phone },
        { "password hash", personal_is_password_hash },
        { "token", personal_is_token },
    };
    value = str_trim(value);
    for (size_t i = 0; value.len && value.len <= LONGEST && i < COUNT_OF(shapes); i++)
        if (shapes[i].fits(value))
            return shapes[i].noun;
    return NULL;
}
