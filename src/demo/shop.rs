//! The small project that the demo changes.

pub const BRANCH: &str = "discount";

/// The file with the logic bug.
pub const CART: &str = "cart.py";

/// The file that is imported and never added.
pub const FORGOTTEN: &str = "shipping.py";

const SETTINGS: &str = "settings.py";

const FIRST_CART: &str = r#"def total(prices):
    """What the customer pays, in cents."""
    return sum(prices)
"#;

const RIGHT_CART: &str = r#"from shipping import SHIPPING_CENTS


def total(prices, is_member=False):
    """What the customer pays, in cents, with shipping. Members get 10% off the goods."""
    goods = sum(prices)
    discount = goods // 10 if is_member else 0
    shipping = SHIPPING_CENTS if goods else 0
    return goods - discount + shipping
"#;

pub type Files = Vec<(&'static str, String)>;

pub fn first() -> Files {
    vec![(CART, FIRST_CART.into()), (SETTINGS, "CURRENCY = \"EUR\"\n".into())]
}

pub fn faulty() -> Files {
    // Made up, and put together here so that no scanner finds it in this file.
    let token = ["ghp", "_", "Zt4Kq8Wm2Xb7Rv1Nc6Ly", "9Fd3Hs5Gp0Jw8Ae2"].concat();
    vec![
        (CART, RIGHT_CART.replace("goods - discount", "goods + discount")),
        (SETTINGS, format!("CURRENCY = \"EUR\"\nGITHUB_TOKEN = \"{token}\"\n")),
        (FORGOTTEN, "SHIPPING_CENTS = 495\n".into()),
    ]
}

pub fn fixed() -> Files {
    let settings =
        "import os\n\nCURRENCY = \"EUR\"\nGITHUB_TOKEN = os.environ.get(\"GITHUB_TOKEN\")\n";
    vec![(CART, RIGHT_CART.into()), (SETTINGS, settings.into())]
}

pub fn hotfix() -> Files {
    vec![(FORGOTTEN, "SHIPPING_CENTS = 395\n".into())]
}
