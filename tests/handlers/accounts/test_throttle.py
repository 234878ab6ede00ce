from handlers.accounts.throttle import REGISTRATIONS_AN_HOUR


def test_registrations_from_one_address_are_throttled_unless_it_is_the_servers_own(serve):
    ibbot, tries = serve(), REGISTRATIONS_AN_HOUR + 1

    def register(phone, address=None):
        headers = {"X-Forwarded-For": address} if address else None
        return ibbot.post("/api/auth/register", {"phone": phone, "password": "password123"}, "", headers)

    *admitted, refused = (register(f"1390000{number:04}", "198.51.100.1") for number in range(tries))
    assert {reply.status_code for reply in admitted} == {200}
    assert (refused.status_code, refused.json()["code"]) == (429, "too_many_registrations")
    assert 3000 < int(refused.headers["Retry-After"]) <= 3600
    assert register("13800000000", "198.51.100.2").status_code == 200
    assert {register(f"1370000{number:04}").status_code for number in range(tries)} == {200}
