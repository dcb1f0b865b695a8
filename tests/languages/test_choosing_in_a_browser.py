from playwright.sync_api import expect


def choose(page, language):
    page.locator(".languages summary").click()
    page.get_by_role("button", name=language).click()


def test_the_language_follows_the_browser_until_one_is_chosen(page_of):
    page = page_of(locale="de-CH")
    page.goto("/people/")
    expect(page.get_by_role("heading", level=1)).to_have_text("Anmelden")
    expect(page.locator(".languages [lang=fr]")).to_contain_text("modèle de langue")
    choose(page, "Français")
    expect(page.get_by_role("heading", level=1)).to_have_text("Se connecter")
    assert page.url.endswith("next=/people/")


def test_choosing_after_a_refused_form_returns_to_the_forms_page(page_of, admin, collection):
    page = page_of(admin)
    page.goto(f"/c/{collection.pk}/builds/")
    for weight in page.locator("[name^=weight_]").all():
        weight.fill("0")
    page.get_by_role("button", name="Rebuild").click()
    expect(page.get_by_role("alert")).to_contain_text("needs a weight")
    choose(page, "Deutsch")
    expect(page.get_by_role("heading", level=1)).to_have_text("Berechnungen")
    expect(page.locator("[name=dossier_threshold]")).not_to_have_value("")  # as it would be for a decimal comma
